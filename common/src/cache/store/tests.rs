use k8s_openapi::api::core::v1::ConfigMap;
use proptest::prelude::*;

use super::*;

fn key() -> Key {
    Key::new("team", "settings")
}

fn object(version: Version, value: &str) -> Decoded<ConfigMap> {
    let mut object = ConfigMap { data: Some([("k".into(), value.into())].into()), ..Default::default() };
    object.metadata.resource_version = Some(version.to_string());
    Ok(Arc::new(object))
}

fn held_version(store: &mut Store<ConfigMap>) -> Option<Version> {
    match store.lookup(&key()) {
        Lookup::Held(object) => object.unwrap().metadata.resource_version.as_ref()?.parse().ok(),
        _ => None,
    }
}

fn subscribed(store: &mut Store<ConfigMap>, topic: Topic) -> Arc<Queue> {
    let queue = Arc::new(Queue::for_tests());
    store.subscribe(topic, 1, Waker::new(queue.clone(), Key::cluster("reader")));
    queue
}

#[test]
fn an_arrival_wakes_whoever_found_the_object_absent() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| false));
    let queue = subscribed(&mut store, Topic::Object(key()));
    store.seen(Key::new("team", "unrelated"), 1, None);
    assert_eq!(queue.start(), None);
    store.seen(key(), 2, None);
    assert_eq!(queue.start(), Some(Key::cluster("reader")));
}

#[test]
fn an_object_is_held_only_while_it_is_in_use() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| false));
    store.seen(key(), 1, Some(object(1, "a")));
    assert!(matches!(store.lookup(&key()), Lookup::NotHeld));
    subscribed(&mut store, Topic::Object(key()));
    store.replied(key(), 1, object(1, "a"));
    assert_eq!(held_version(&mut store), Some(1));
    store.unsubscribe(Topic::Object(key()), 1);
    assert!(matches!(store.lookup(&key()), Lookup::NotHeld));
}

#[test]
fn a_change_to_a_trimmed_field_wakes_nobody() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| true));
    store.seen(key(), 1, Some(object(1, "a")));
    let queue = subscribed(&mut store, Topic::All);
    store.seen(key(), 2, Some(object(2, "a")));
    assert_eq!((queue.start(), held_version(&mut store)), (None, Some(2)));
}

#[test]
fn an_unwatched_namespace_is_not_an_empty_one() {
    let mut store = Store::<ConfigMap>::new(&[Some("other".into())], Arc::new(|_| true));
    assert!(matches!(store.lookup(&key()), Lookup::OutOfScope));
}

#[test]
fn a_relist_drops_what_it_lacks_but_not_a_later_write() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| true));
    store.replied(key(), 9, object(9, "a"));
    store.end_list(&None, 8, &HashSet::new());
    assert_eq!(held_version(&mut store), Some(9));
    store.end_list(&None, 10, &HashSet::new());
    assert!(matches!(store.lookup(&key()), Lookup::Absent));
}

#[test]
fn a_list_from_a_restored_etcd_replaces_newer_versions() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| true));
    store.seen(key(), 90, Some(object(90, "new")));
    store.advance(&None, 90);
    store.begin_list(&None, 50);
    store.seen(key(), 40, Some(object(40, "old")));
    assert_eq!(held_version(&mut store), Some(40));
}

proptest! {
    #![proptest_config(crate::seeded!())]

    /// `history[i]` says whether version i+1 wrote or deleted the object. Replies for any of the
    /// writes arrive at any point of the watch.
    #[test]
    fn replies_in_any_order_end_where_the_watch_ends(
        history in prop::collection::vec(any::<bool>(), 1..8),
        replies in prop::collection::vec((0..8usize, 0..9usize), 0..6),
    ) {
        let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| true));
        for step in 0..=history.len() {
            for &(write, _) in replies.iter().filter(|(_, arrival)| *arrival == step) {
                if history.get(write) == Some(&true) {
                    let version = write as Version + 1;
                    store.replied(key(), version, object(version, "a"));
                }
            }
            let version = step as Version + 1;
            match history.get(step) {
                Some(true) => store.seen(key(), version, Some(object(version, "a"))),
                Some(false) => store.gone(key(), version),
                None => break,
            }
            store.advance(&None, version);
        }
        let expected = history.last().unwrap().then_some(history.len() as Version);
        prop_assert_eq!(held_version(&mut store), expected);
    }
}

#[test]
fn a_selection_hears_of_what_comes_to_match_and_of_nothing_else() {
    let mut store = Store::<ConfigMap>::new(&[None], Arc::new(|_| false));
    let selector = Selector::from_iter([("app", "web")]);
    let id = SelectionId { namespace: Some("team".into()), selector: selector.to_string() };
    let queue = subscribed(&mut store, Topic::Selection(id.clone()));
    assert!(store.needs_listing(&id, &selector));
    store.listed(&id, &selector, std::iter::empty());

    let labelled = |store: &mut Store<_>, key: Key, version, app| {
        store.labelled(&key, version, &crate::objects::metadata::map([("app", app)]));
        store.seen(key, version, None);
    };
    labelled(&mut store, Key::new("elsewhere", "settings"), 1, "web");
    labelled(&mut store, key(), 2, "db");
    assert_eq!((queue.start(), store.needs_listing(&id, &selector)), (None, false));
    labelled(&mut store, key(), 3, "web");
    assert_eq!((queue.start().is_some(), store.candidates(&id, &selector)), (true, vec![key()]));

    store.gone(key(), 4);
    assert_eq!(store.candidates(&id, &selector), []);
    store.unsubscribe(Topic::Selection(id), 1);
    assert!(!store.has_selections());
}
