//! YAML as Go's libraries read and write it. A template runs over the text, and a diff shows it, so
//! quoting, folding and the types of plain values all have to agree with theirs.

mod read;
mod scalar;
mod write;

pub use self::{read::read, scalar::integer, write::write};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// sigs.k8s.io/yaml: `yes` is a boolean, lists are not indented, and long lines fold.
    Manifest,
    /// gopkg.in/yaml.v3: `yes` is a string, lists are indented, and nothing folds.
    Template,
}
