//! The policy of a session. The session is the root user's, so this is all that limits it.

use std::collections::BTreeSet;

use super::protocol::{Code, Refusal};
use crate::minio::policy::{Document, Effect, Statement};

/// MinIO's own limit.
const MOST_BYTES: usize = 2048;

pub fn session_policy(bound: BTreeSet<Statement>, asked: Option<Document>) -> Result<Document, Refusal> {
    let (allowed, mut statements): (Vec<_>, Vec<_>) = bound.into_iter().partition(is_allow);
    match asked {
        None => statements.extend(allowed),
        Some(asked)
            if asked
                .statements
                .iter()
                .filter(|asked| is_allow(asked))
                .all(|asked| is_within(asked, &allowed)) =>
        {
            statements.extend(asked.statements);
        }
        Some(_) => {
            return Err(
                Code::AccessDenied.because("Policy may only narrow what the account's PolicyBindings grant")
            );
        }
    }
    if !statements.iter().any(is_allow) {
        return Err(Code::AccessDenied.because("the account's policies allow nothing"));
    }
    // MinIO lets a session manage its own user's service accounts unless that is denied, and a
    // new one would have all of root's rights.
    let administers = statements
        .iter()
        .filter(|statement| is_allow(statement))
        .flat_map(|statement| &statement.action)
        .any(|action| action.starts_with("admin:"));
    statements.push(if administers {
        Statement::no_service_accounts()
    } else {
        Statement::new(Effect::Deny, &["admin:*"], &[])
    });
    let policy = Document::new("", statements);
    if policy.to_string().len() > MOST_BYTES {
        return Err(Code::PackedPolicyTooLarge
            .because(format!("the policies together have more than {MOST_BYTES} characters")));
    }
    Ok(policy)
}

fn is_allow(statement: &Statement) -> bool {
    statement.effect == Effect::Allow
}

/// True only where that is plain to see: for each action on each resource, one statement allows
/// it under no other conditions than `asked` has.
fn is_within(asked: &Statement, allowed: &[Statement]) -> bool {
    let is_positive =
        |statement: &Statement| statement.not_action.is_empty() && statement.not_resource.is_empty();
    let candidates: Vec<_> =
        allowed.iter().filter(|bound| is_positive(bound) && has_conditions_of(asked, bound)).collect();
    let allows = |action: &str, resource: Option<&String>| {
        candidates.iter().any(|bound| {
            bound.action.iter().any(|pattern| covers(if pattern == "*" { "s3:*" } else { pattern }, action))
                && resource.map_or(bound.resource.is_empty(), |resource| {
                    bound.resource.iter().any(|pattern| covers(pattern, resource))
                })
        })
    };
    let on_its_resources = |action: &String| match asked.resource.is_empty() {
        true => allows(action, None),
        false => asked.resource.iter().all(|resource| allows(action, Some(resource))),
    };
    allowed.contains(asked)
        || is_positive(asked) && !asked.action.is_empty() && asked.action.iter().all(on_its_resources)
}

fn has_conditions_of(asked: &Statement, bound: &Statement) -> bool {
    bound.condition.iter().all(|(operator, keys)| {
        keys.iter().all(|(key, patterns)| {
            asked.condition.get(operator).and_then(|keys| keys.get(key)).is_some_and(|values| {
                let is_covered = |value: &String| patterns.0.iter().any(|pattern| covers(pattern, value));
                values == patterns
                    || operator == "StringLike" && !values.0.is_empty() && values.0.iter().all(is_covered)
            })
        })
    })
}

/// Whether all that `narrower` matches, `pattern` does too.
fn covers(pattern: &str, narrower: &str) -> bool {
    let start = pattern.strip_suffix('*').filter(|start| !start.contains(['*', '?', '$']));
    pattern == narrower || start.is_some_and(|start| narrower.starts_with(start))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn statements() -> impl Strategy<Value = Vec<Statement>> {
        let effect = prop_oneof![4 => Just(Effect::Allow), 1 => Just(Effect::Deny)];
        let statement = (effect, r"s3:(Get|Put|\*|G\*)", r"[ab?*]{0,2}\*?");
        prop::collection::vec(
            statement.prop_map(|(effect, action, path)| Statement::new(effect, &[&action], &[&path])),
            0..4,
        )
    }

    fn permits<'a>(statements: impl IntoIterator<Item = &'a Statement>, action: &str, path: &str) -> bool {
        let matches = |patterns: &BTreeSet<String>, text: &str| {
            patterns.iter().any(|pattern| {
                glob::Pattern::new(&pattern.replace("***", "*").replace("**", "*")).unwrap().matches(text)
            })
        };
        let applying = statements.into_iter().filter(|each| {
            matches(&each.action, action) && matches(&each.resource, &format!("arn:aws:s3:::{path}"))
        });
        applying.map(|each| each.effect).max() == Some(Effect::Allow)
    }

    proptest! {
        #![proptest_config(common::seeded!())]

        #[test]
        fn a_session_never_gets_more_than_is_bound_or_asked_for(bound in statements(), asked in statements()) {
            let Ok(session) = session_policy(bound.iter().cloned().collect(), Some(Document::new("", asked.clone()))) else { return Ok(()) };
            for (action, path) in ["s3:Get", "s3:Put"].into_iter().flat_map(|action| ["", "a", "b", "aa", "ab", "ba", "abc"].map(|path| (action, path))) {
                prop_assert_eq!(permits(&session.statements, action, path), permits(&bound, action, path) && permits(&asked, action, path));
            }
        }
    }

    #[test]
    fn a_condition_cannot_be_dropped_and_nothing_is_not_everything() {
        let listing = |prefix: &str| {
            let mut statement = Statement::new(Effect::Allow, &["s3:ListBucket"], &["a"]);
            statement.condition.extend(
                (!prefix.is_empty())
                    .then(|| ("StringLike".into(), [("s3:prefix".into(), prefix.into())].into())),
            );
            statement
        };
        let may_ask = |statements: Vec<_>| {
            session_policy([listing("x/*")].into(), Some(Document::new("", statements))).is_ok()
        };
        assert!(may_ask(vec![listing("x/y/*")]));
        assert!(!may_ask(vec![listing("*")]) && !may_ask(vec![listing("")]) && !may_ask(Vec::new()));
        assert!(session_policy(BTreeSet::new(), None).is_err());
    }
}
