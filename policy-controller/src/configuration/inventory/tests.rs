use std::{io::Write, sync::Arc};

use flate2::{Compression, write::GzEncoder};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::core::DynamicObject;
use serde_json::json;

use super::{release::may_go, *};
use crate::configuration::api::{ConfigurationPolicy, Pruning};

fn policy(pruning: Pruning) -> ConfigurationPolicy {
    let mut policy = ConfigurationPolicy::new("p", Default::default());
    (policy.metadata.namespace, policy.metadata.uid) = (Some("team".into()), Some("policy-uid".into()));
    policy.spec.prune_object_behavior = pruning;
    policy
}

fn empty() -> Inventory {
    Inventory::of_status(&Key::new("team", "p"), &PolicyStatus::default())
}

fn id() -> ObjectId {
    ObjectId::new(&Kind::of::<ConfigMap>(), Key::new("a", "c"))
}

fn users(uid: &str) -> ObjectMeta {
    ObjectMeta {
        namespace: Some("a".into()),
        name: Some("c".into()),
        uid: Some(uid.into()),
        ..ObjectMeta::default()
    }
}

fn create(inventory: &mut Inventory, uid: &str, may_replace: bool) -> ObjectMeta {
    inventory.expect(&Kind::of::<ConfigMap>(), &id().key);
    let mut object = users(uid);
    inventory.mark(&id(), &mut object, may_replace);
    object
}

fn goes(inventory: &Inventory, pruning: Pruning, live: &ObjectMeta) -> bool {
    let live = Arc::new(DynamicObject { types: None, metadata: live.clone(), data: json!({}) });
    let (policy, item) = (policy(pruning), &inventory.items[&id()]);
    may_go(&policy, item) && inventory.covers(&policy, &id(), item, &live)
}

#[test]
fn what_was_created_is_known_though_the_create_was_never_recorded() {
    let mut inventory = empty();
    let first = create(&mut inventory, "first", false);
    assert!(goes(&inventory, Pruning::DeleteIfCreated, &first));
    assert!(!goes(&inventory, Pruning::DeleteAll, &users("came-first")));

    inventory.see(&Kind::of::<ConfigMap>(), &first);
    let second = create(&mut inventory, "second", false);
    assert!(goes(&inventory, Pruning::DeleteIfCreated, &second));
}

#[test]
fn neither_a_copy_nor_the_replacement_of_a_users_object_is_ours() {
    let (kind, mut inventory) = (Kind::of::<ConfigMap>(), empty());
    let ours = create(&mut inventory, "ours", false);
    inventory.see(&kind, &ours);
    assert!(!goes(&inventory, Pruning::DeleteAll, &ObjectMeta { uid: Some("copy".into()), ..ours }));

    inventory.see(&kind, &users("theirs"));
    let replacement = create(&mut inventory, "replacement", true);
    inventory.see(&kind, &replacement);
    assert!(!goes(&inventory, Pruning::DeleteIfCreated, &replacement));
}

#[test]
fn of_the_old_controllers_status_only_what_it_created_can_go() {
    for created in [true, false] {
        let object =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "a", "name": "c"}});
        let status = json!({"relatedObjects": [{"object": object, "properties": {"createdByPolicy": created, "uid": "u"}}]});
        let inventory =
            Inventory::of_status(&Key::new("team", "p"), &serde_json::from_value(status).unwrap());
        assert_eq!(goes(&inventory, Pruning::DeleteAll, &users("u")), created);
    }
}

#[test]
fn the_first_format_opens_for_its_own_policy_alone() {
    let text = r#"{"format":1,"policyUid":"policy-uid","objects":[
        {"kind":"ConfigMap","namespace":"a","name":"c","apiVersion":"v1","uid":"u","created":true,"hold":"named"},
        {"kind":"ClusterRole","namespace":null,"name":"r","apiVersion":"rbac.authorization.k8s.io/v1","uid":"v","created":false,
         "hold":{"selected":[{"Equal":["app","web"]}]}}]}"#;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    let (bytes, mut policy) = (encoder.finish().unwrap(), policy(Pruning::DeleteAll));
    let open = |policy: &_, bytes: &[u8]| Inventory::open(policy, &PolicyStatus::default(), Some(bytes));

    let inventory = open(&policy, &bytes).unwrap();
    assert!(goes(&inventory, Pruning::DeleteIfCreated, &users("u")));
    assert_eq!(
        inventory.items.values().next().unwrap().hold,
        Hold::Selected(Selector::from_iter([("app", "web")]))
    );
    assert_eq!(
        open(&policy, &records::encode(&policy, &inventory.items).unwrap()).unwrap().items,
        inventory.items
    );
    assert!(open(&policy, &bytes[..20]).is_err());
    policy.metadata.uid = Some("namesake".into());
    assert!(open(&policy, &bytes).unwrap().items.is_empty());
}
