//! How a live object differs from its definition. The server has the last word, by a dry run.

use std::{collections::HashMap, hash::BuildHasher};

use common::{
    api::{ApiError, Key, Kind},
    reconcile::Class,
};
use kube::core::DynamicObject;
use parking_lot::Mutex;
use regex::Regex;

use super::{
    api::ObjectTemplate,
    cluster::Cluster,
    definition::{Definition, Fields, HASHER, essence, typed, untyped},
    diff::Differ,
    merge::{self, Rules},
    problem::{Problem, UPDATE_ERROR},
};

/// Begins the message for a definition with a field that its kind lacks.
pub const MALFORMED: &str = "Error validating the object";

/// How Kubernetes' validation, and the usual CEL rules, say that a field cannot change.
const IMMUTABLE: [&str; 9] = [
    "immutable",
    "may not change",
    "cannot change",
    "may not be changed",
    "cannot be changed",
    "can not be changed",
    "cannot be modified",
    "may not add or remove",
    "updates to statefulset spec",
];

#[derive(Clone)]
pub enum Comparison {
    Matches { after_dry_run: bool },
    Differs { diff: Option<String>, repair: Repair },
}

#[derive(Clone)]
pub enum Repair {
    /// Only the status differs, and that is never written.
    None,
    Update(Box<DynamicObject>),
    /// Only a new object could comply.
    Recreate,
    /// The server finds the result invalid, for this cause.
    Refused(String),
}

/// What comparisons came to, so that an event costs no more than the objects that it touched.
#[derive(Default)]
pub struct Memo {
    last: HashMap<u64, Comparison>,
    next: Mutex<HashMap<u64, Comparison>>,
}

impl Memo {
    /// Forgets what the evaluation that has just ended did not use.
    pub fn turned(self) -> Self {
        Self { last: self.next.into_inner(), next: Mutex::default() }
    }
}

pub struct Comparer<'a> {
    pub cluster: &'a Cluster<'a>,
    pub kind: &'a Kind,
    pub entry: &'a ObjectTemplate,
    pub definition: &'a Definition,
    pub memo: &'a Memo,
    pub enforces: bool,
    pub full_diffs: bool,
}

impl Comparer<'_> {
    pub fn recall(&self, live: &DynamicObject) -> Option<Comparison> {
        let known = self.memo.last.get(&self.memo_key(live)?)?;
        self.remember(live, known.clone());
        Some(known.clone())
    }

    pub fn remember(&self, live: &DynamicObject, comparison: Comparison) {
        self.memo.next.lock().extend(self.memo_key(live).map(|key| (key, comparison)));
    }

    fn memo_key(&self, live: &DynamicObject) -> Option<u64> {
        let (version, uid) = (live.metadata.resource_version.as_ref()?, &live.metadata.uid);
        let (rules, secrets) = (Rules::of(self.entry), &self.definition.secrets);
        Some(HASHER.hash_one((
            version,
            uid,
            self.definition.digest,
            rules,
            self.entry.record_diff,
            secrets.is_sensitive,
            self.enforces,
        )))
    }

    pub async fn compare(&self, live: &DynamicObject) -> Result<Comparison, Problem> {
        let invalid = |message: String| Problem::mistake(Class::Blocked, UPDATE_ERROR, message);
        self.definition.check_metadata().map_err(invalid)?;
        let found = untyped(self.kind, live);
        let merged = self.merged(&found);
        let differs =
            |wanted: &Fields, repair| Comparison::Differs { diff: self.diff(live, &found, wanted), repair };
        let status_differs = !same_status(&merged, &found);
        let unless_status_differs = |after_dry_run| {
            if status_differs {
                differs(&merged, Repair::None)
            } else {
                Comparison::Matches { after_dry_run }
            }
        };
        if apart_from_status(&merged).eq(apart_from_status(&found)) {
            return Ok(unless_status_differs(false));
        }

        let key = Key::of(&live.metadata);
        let update = typed(self.kind, merged.clone()).map_err(|error| invalid(format!("{key}: {error}")))?;
        let mut previewed = match self.cluster.preview(self.kind, &update).await {
            Ok(previewed) => untyped(self.kind, &previewed),
            Err(ApiError::Refused(cause)) if is_invalid_object(&cause) => {
                return Ok(differs(
                    &merged,
                    if says_immutable(&cause) { Repair::Recreate } else { Repair::Refused(cause) },
                ));
            }
            Err(error) => return Err(dry_run_failed(&key, error)),
        };
        if self.is_no_change(found.clone(), previewed.clone()) {
            return Ok(unless_status_differs(true));
        }
        previewed.extend(
            merged
                .get("status")
                .filter(|_| status_differs)
                .map(|status| ("status".to_owned(), status.clone())),
        );
        Ok(differs(&previewed, Repair::Update(Box::new(update))))
    }

    /// For an object that the server has just made from the definition, and so needs no dry run.
    pub fn after_write(&self, written: &DynamicObject) -> Comparison {
        let found = untyped(self.kind, written);
        let merged = self.merged(&found);
        if same_status(&merged, &found) {
            Comparison::Matches { after_dry_run: merged != found }
        } else {
            Comparison::Differs { diff: self.diff(written, &found, &merged), repair: Repair::None }
        }
    }

    fn merged(&self, live: &Fields) -> Fields {
        merge::merge(live, &self.definition.body, Rules::of(self.entry))
    }

    /// The server may also spell a list item in its own way, and then the item never pairs:
    /// enforcing would add it again on every pass.
    fn is_no_change(&self, live: Fields, previewed: Fields) -> bool {
        let (live, previewed) = (essence(live), essence(previewed));
        let never_settles = || apart_from_status(&self.merged(&previewed)).ne(apart_from_status(&previewed));
        live == previewed || merge::only_repeats_items(&live, &previewed) && never_settles()
    }

    fn diff(&self, live: &DynamicObject, found: &Fields, wanted: &Fields) -> Option<String> {
        let (key, secrets) = (&Key::of(&live.metadata), &self.definition.secrets);
        Differ { kind: self.kind, key, record: self.entry.record_diff, secrets, in_full: self.full_diffs }
            .record(found, wanted)
    }
}

/// No dry run can say what the server would leave out of a status.
fn same_status(a: &Fields, b: &Fields) -> bool {
    merge::same_but_for_zeros(a.get("status"), b.get("status"))
}

fn apart_from_status(object: &Fields) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    object.iter().filter(|(field, _)| *field != "status")
}

/// Validation's refusals are worded so. Admission's are not, and are never a reason to recreate.
fn is_invalid_object(cause: &str) -> bool {
    cause
        .split_once("\" is invalid: ")
        .is_some_and(|(object, _)| !object.contains(':') || object.split(' ').count() == 2)
}

fn says_immutable(cause: &str) -> bool {
    // Names, values, patterns and the paths of fields are the user's words.
    const QUOTED: &str =
        r#"^\S+|"(?:[^"\\]|\\.)*"|'[^' ]*'|\S+ in body|\S+: (?:\w+ value|Forbidden|Not found|Too \w+)"#;
    Regex::new(QUOTED).is_ok_and(|quoted| {
        let servers_words = quoted.replace_all(cause, "");
        IMMUTABLE.iter().any(|words| servers_words.contains(words))
    })
}

pub fn dry_run_failed(key: &Key, error: ApiError) -> Problem {
    let name = &key.name;
    let message = match &error {
        ApiError::Refused(cause) if cause.contains("strict decoding error:") => {
            format!("{MALFORMED} {name}, the error is `{cause}`")
        }
        _ => {
            format!("Error issuing a dry run update request for the object `{name}`, the error is `{error}`")
        }
    };
    Problem { message, ..Problem::of_request(UPDATE_ERROR, "", error.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_words_say_that_a_field_is_immutable() {
        for (cause, is_immutable) in [
            (r#"Service "immutable-web" is invalid: spec.ports[0].name: Required value"#, false),
            (r#"Pod "a" is invalid: metadata.labels: Invalid value: "is \"immutable\"": too odd"#, false),
            (
                r#"Repo.x.io "a" is invalid: [spec.immutableTags: Required value, spec.immutable: Invalid value: 1: spec.immutable in body should match 'immutable']"#,
                false,
            ),
            (r#"Secret "a" is invalid: data: Forbidden: field is immutable when `immutable` is set"#, true),
            (
                r#"Service "a" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set"#,
                true,
            ),
        ] {
            assert_eq!(says_immutable(cause), is_immutable, "{cause}");
        }
    }

    #[test]
    fn only_validation_can_say_that_an_object_is_invalid() {
        assert!(is_invalid_object(
            r#"RoleBinding.rbac.authorization.k8s.io "system:a" is invalid: roleRef: cannot change roleRef"#
        ));
        assert!(!is_invalid_object(
            r#"admission webhook "w" denied the request: Pod "a" is invalid: immutable"#
        ));
        assert!(!is_invalid_object(
            r#"pods "a" is forbidden: ValidatingAdmissionPolicy 'p' denied request: immutable"#
        ));
    }
}
