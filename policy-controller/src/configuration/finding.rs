//! What an evaluation found.

use std::{sync::Arc, time::Duration};

use common::{
    api::{Key, Kind},
    objects::prune::{ObjectId, Wanted},
};

use super::{
    cluster::Object,
    definition::Definition,
    inventory::Hold,
    problem::{Gravity, Problem},
};

/// The name under which "any object" is listed.
pub const NO_NAME: &str = "-";

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Matches,
    Created,
    /// The definition has a status, which no new object has yet.
    CreatedUnchecked,
    Updated,
    Deleted,
    Missing,
    Differs,
    RightlyAbsent,
    WronglyPresent,
    Failed(Problem),
}

impl Verdict {
    pub fn complies(&self) -> bool {
        matches!(self, Self::Matches | Self::Created | Self::Updated | Self::Deleted | Self::RightlyAbsent)
    }
}

/// One object of an entry, and what became of it.
pub struct Finding {
    pub kind: Arc<Kind>,
    pub key: Key,
    /// What messages call it, if not by its name: all the objects that a nameless entry matched.
    pub listed_as: Option<Arc<str>>,
    pub definition: Arc<Definition>,
    pub hold: Hold,
    /// The violation that a repair set out from.
    pub before: Option<Verdict>,
    pub verdict: Verdict,
    /// The object, if it exists and should.
    pub live: Option<Object>,
    /// The object, if it exists and is only listed, or should not.
    pub seen: Option<Object>,
    pub diff: Option<String>,
    /// It matches only once the server has applied its defaults.
    pub after_dry_run: bool,
    /// This evaluation changed it.
    pub written: bool,
    /// How long the comparison took, unless it was remembered.
    pub compared_in: Option<Duration>,
}

impl Finding {
    pub fn new(
        kind: &Arc<Kind>,
        key: Key,
        definition: &Arc<Definition>,
        hold: Hold,
        verdict: Verdict,
    ) -> Self {
        Self {
            kind: kind.clone(),
            key,
            listed_as: None,
            definition: definition.clone(),
            hold,
            before: None,
            verdict,
            live: None,
            seen: None,
            diff: None,
            after_dry_run: false,
            written: false,
            compared_in: None,
        }
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::new(&self.kind, self.key.clone())
    }

    /// Such as `pods [web] in namespace default`.
    pub fn described(&self) -> String {
        let place = self.key.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}"));
        format!("{} [{}]{}", self.kind.resource.plural, self.key.name, place.unwrap_or_default())
    }

    /// The server and its webhooks may quote what they refuse.
    pub fn fail(&mut self, problem: Problem) {
        self.verdict = Verdict::Failed(Problem {
            message: self.definition.secrets.mask_quoted(problem.message),
            ..problem
        });
    }
}

/// What one entry came to.
pub enum Outcome {
    Judged(Vec<Finding>),
    /// It is compliant because nothing falls under it, though these objects were looked at.
    Idle {
        message: String,
        seen: Vec<Finding>,
    },
    Failed(Problem),
}

pub struct Evaluation {
    /// One for each entry, or one in all for a problem of the whole policy.
    pub outcomes: Vec<Outcome>,
    pub is_policy_wide: bool,
    /// Some of it was rendered, and so may depend on any object.
    pub has_templates: bool,
    /// An entry's name came out empty, so it is not known which object was meant.
    pub has_lost_a_name: bool,
}

impl Evaluation {
    pub fn failed(problem: Problem) -> Self {
        Self {
            outcomes: vec![Outcome::Failed(problem)],
            is_policy_wide: true,
            has_templates: false,
            has_lost_a_name: false,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.outcomes.iter().flat_map(|outcome| match outcome {
            Outcome::Judged(findings) | Outcome::Idle { seen: findings, .. } => findings.as_slice(),
            Outcome::Failed(_) => &[],
        })
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let of_entries = self.outcomes.iter().filter_map(|outcome| match outcome {
            Outcome::Failed(problem) => Some(problem),
            _ => None,
        });
        of_entries.chain(self.findings().filter_map(|finding| match &finding.verdict {
            Verdict::Failed(problem) => Some(problem),
            _ => None,
        }))
    }

    /// `None` unless the evaluation is complete and free of errors.
    pub fn wanted(&self) -> Option<Wanted> {
        let errors = self.problems().filter(|problem| problem.gravity > Gravity::Harmless).map(Err);
        Wanted::from_plan(errors.chain(self.findings().map(|finding| Ok(finding.id()))))
            .ok()
            .filter(|_| !self.has_lost_a_name)
    }
}
