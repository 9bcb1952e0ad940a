//! Why a template fails. Only `Fault::Quoting` and `YamlError` can repeat a value, and both pass
//! through `Secrets` on their way out.

use std::sync::Arc;

use super::limits::Limit;

/// Displays as the message for status.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("failed to parse the template JSON string {written}: {cause}")]
    Parse { written: Arc<str>, cause: Cause },
    #[error("failed to resolve the template {written}: {cause}")]
    Resolve { written: Arc<str>, cause: Cause },
    /// The template ran, but its output is not YAML.
    #[error("failed to convert the resolved template to JSON: {0}")]
    Yaml(YamlError),
    #[error("failed to parse custom template: {0}")]
    ParseMessage(Cause),
    #[error("failed to resolve custom template: {0}")]
    Message(Cause),
    #[error(
        "The \"policy.open-cluster-management.io/encryption-iv\" annotation value is not a valid \
         initialization vector"
    )]
    Iv,
    #[error("The \"policy-encryption-key\" Secret contains an invalid AES key")]
    Key,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct Cause {
    pub line: usize,
    pub fault: Fault,
}

impl Cause {
    pub fn is_decryption(&self) -> bool {
        matches!(self.fault, Fault::Ciphertext | Fault::WrongKey)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Syntax(String),
    #[error("function \"{0}\" not defined")]
    UnknownFunction(String),
    #[error("undefined variable \"{0}\"")]
    UnknownVariable(String),
    #[error("template \"{0}\" not defined")]
    UnknownTemplate(String),
    #[error("function \"{0}\" is on the denylist")]
    Denied(String),
    #[error("an encrypted value is not base64 of whole AES blocks")]
    Ciphertext,
    #[error("an encrypted value cannot be decrypted with the key or the previous key")]
    WrongKey,
    #[error(".{0} is not available to this template")]
    Unavailable(String),
    #[error("cannot read field {field} of {kind}")]
    NoField { field: String, kind: &'static str },
    #[error("error calling {function}: {fault}")]
    Call { function: String, fault: Box<Fault> },
    #[error("wrong number of arguments: {0}")]
    Arity(usize),
    #[error("wrong number of args for {function}: want {want} got {got}")]
    Arguments { function: String, want: String, got: usize },
    #[error("expected {expected}, got {got}")]
    Type { expected: &'static str, got: &'static str },
    #[error("cannot compare {0} with {1}")]
    Incomparable(&'static str, &'static str),
    #[error("{0}")]
    Invalid(&'static str),
    /// Text that may hold values of the template.
    #[error("{0}")]
    Quoting(String),
    #[error(transparent)]
    Yaml(YamlError),
    #[error(transparent)]
    Limit(#[from] Limit),
}

impl Fault {
    pub fn at(self, line: usize) -> Cause {
        Cause { line, fault: self }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("yaml: line {line}: {problem}")]
pub struct YamlError {
    pub line: usize,
    pub problem: String,
}
