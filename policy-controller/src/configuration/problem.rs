//! What keeps a policy, an entry or an object from being evaluated or repaired.

use std::fmt::Display;

use common::reconcile::{Class, Failure};

pub const TEMPLATE_ERROR: &str = "Error processing template";
pub const DECODE_ERROR: &str = "K8s decode object definition error";
pub const UPDATE_ERROR: &str = "K8s update template error";
pub const NOT_SERVED: &str = "K8s error";

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub class: Class,
    pub gravity: Gravity,
    /// The policy framework's word for it.
    pub reason: &'static str,
    pub message: String,
}

/// Any problem is a violation. This says what else follows from it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Gravity {
    /// It is still known what the policy wants.
    Harmless,
    /// Nothing is pruned.
    Mistake,
    /// Nothing is pruned, and `dryrun` fails.
    Error,
}

impl Problem {
    pub fn error(class: Class, reason: &'static str, message: impl Display) -> Self {
        Self { class, gravity: Gravity::Error, reason, message: message.to_string() }
    }

    pub fn mistake(class: Class, reason: &'static str, message: impl Display) -> Self {
        Self { gravity: Gravity::Mistake, ..Self::error(class, reason, message) }
    }

    pub fn harmless(reason: &'static str, message: impl Display) -> Self {
        Self { gravity: Gravity::Harmless, ..Self::error(Class::Blocked, reason, message) }
    }

    /// A request failed. The message is `context: cause`.
    pub fn of_request(reason: &'static str, context: impl Display, failure: Failure) -> Self {
        let Failure { class, message, .. } = of_the_policy(failure).context(context);
        Self::error(class, reason, message)
    }

    pub fn to_failure(&self) -> Failure {
        let reason = if self.class == Class::Invalid { "InvalidSpec" } else { "EvaluationFailed" };
        Failure::new(self.class, reason, &self.message)
    }
}

/// What a policy may not do is its own violation, and no fault of the controller.
pub fn of_the_policy(failure: Failure) -> Failure {
    if failure.reason == Failure::PERMISSION_MISSING {
        Failure { class: Class::Refused, ..failure }
    } else {
        failure
    }
}
