//! Which namespaces a cluster binding covers.

use common::{objects::text::is_dns_label, reconcile::Failure};

use super::{INVALID_SELECTOR, Labelled, MATCHES_NOTHING, Rule};
use crate::intent::api::ClusterSelector;

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";
/// Never covered, even by name.
pub const SYSTEM: &str = "kube-system";

/// What the controller's flags say of namespaces.
#[derive(Clone, Default)]
pub struct Reach {
    /// Covered only when a binding names them.
    pub exempt: Vec<String>,
    /// None means all.
    pub served: Vec<String>,
}

/// The selected namespaces, by the label that holds their names.
pub fn namespaces(selector: &ClusterSelector, reach: &Reach) -> Result<Labelled, Failure> {
    let invalid = |message: &str| Err(Failure::invalid(INVALID_SELECTOR, format!("spec.selector.{message}")));
    let (named, excluded) = (&selector.ns_selector.match_names, &selector.ns_selector.exclude_names);
    let is_all = named.is_empty() || *named == ["*"];
    if !selector.node_selector.match_labels.is_empty() {
        return invalid("nodeSelector: no engine can select pods by their node; remove it");
    } else if named.is_empty() && excluded.is_empty() {
        return invalid("nsSelector: set matchNames or excludeNames");
    } else if !is_all && !excluded.is_empty() {
        return invalid("nsSelector: excludeNames goes only with a matchNames of * or none; remove one");
    } else if let Some(name) =
        named.iter().filter(|_| !is_all).chain(excluded).find(|name| !is_dns_label(name))
    {
        return invalid(&format!(
            "nsSelector: {name:?} is no namespace's name; use whole names, or * alone in matchNames"
        ));
    }
    let chosen = match is_all {
        true => Rule::NotIn(excluded.iter().chain(&reach.exempt).cloned().collect()),
        false => Rule::In(named.iter().cloned().collect()),
    };
    let served = (!reach.served.is_empty()).then(|| Rule::In(reach.served.iter().cloned().collect()));
    let mut rules = [chosen, Rule::NotIn([SYSTEM.to_owned()].into())].into_iter().chain(served);
    rules.try_fold(Labelled::default(), |set, rule| set.with(NAME_LABEL, &rule)).ok_or_else(no_namespace)
}

pub fn no_namespace() -> Failure {
    Failure::blocked(MATCHES_NOTHING, "spec.selector.nsSelector selects no namespace")
}

#[cfg(test)]
mod tests {
    use common::objects::metadata::map;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_name_covers_an_exempt_namespace_and_nothing_covers_the_systems() {
        let covered = |names: &[&str], excluded: &[&str]| {
            let selector = serde_json::from_value(
                json!({"nsSelector": {"matchNames": names, "excludeNames": excluded}}),
            )
            .unwrap();
            let set = namespaces(&selector, &Reach { exempt: vec!["own".into()], served: Vec::new() })
                .map_err(|failure| failure.reason)?;
            Ok(["a", "b", "own", SYSTEM]
                .into_iter()
                .filter(|name| set.matches(&map([(NAME_LABEL, name)])))
                .collect::<Vec<_>>())
        };
        assert_eq!(covered(&["*"], &[]), Ok(vec!["a", "b"]));
        assert_eq!([covered(&["*"], &["a"]), covered(&[], &["a"])], [Ok(vec!["b"]), Ok(vec!["b"])]);
        assert_eq!(covered(&["own", SYSTEM], &[]), Ok(vec!["own"]));
        assert_eq!(covered(&[SYSTEM], &[]), Err(MATCHES_NOTHING));
        for (names, excluded) in
            [(&[][..], &[][..]), (&["*", "a"], &[]), (&["a"], &["b"]), (&[], &["kube-*"])]
        {
            assert_eq!(covered(names, excluded), Err(INVALID_SELECTOR));
        }
    }
}
