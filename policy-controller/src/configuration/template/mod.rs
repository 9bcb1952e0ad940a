//! Go templates in a ConfigurationPolicy, as docs/templates.md describes them.
//!
//! `prepare` edits the YAML text, `program` parses and checks it once, `run` renders it within
//! `limits`, and `yaml` reads the result. `gotmpl` supplies the parser but not the evaluator,
//! because its maps cannot change, its strings cannot hold binary data and it has no deadline.

mod blocks;
mod error;
mod functions;
mod keys;
mod limits;
mod prepare;
mod program;
mod run;
mod secrets;
mod selector;
#[cfg(test)]
mod tests;
mod value;
mod yaml;

use std::sync::Arc;

use kube::core::Selector;
use serde_json::{Map, Value as Json};

pub use self::{error::TemplateError, keys::Keys};
use self::{
    functions::{Library, Session},
    program::Program,
    value::Value,
    yaml::Dialect,
};

/// What a template asks the cluster for. Empty strings are `None`.
#[derive(Clone, Debug)]
pub struct Query {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Selects everything when there is a name.
    pub selector: Selector,
}

pub trait Lookups: Send + Sync {
    /// Whole objects, sorted; none if absent. A cluster-scoped kind ignores the namespace.
    fn find(&self, query: &Query) -> Result<Vec<Json>, LookupError>;
}

#[derive(Clone, Debug)]
pub enum LookupError {
    NotServed,
    Failed(String),
}

/// Using a field that is `None` is an error.
#[derive(Default)]
pub struct Context {
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// An empty map if the object does not exist.
    pub object: Option<Json>,
}

#[derive(Default)]
pub struct Options<'a> {
    /// Without keys, an encrypted value stays as it is.
    pub keys: Option<&'a Keys>,
    /// Functions that fail when called.
    pub denied: &'a [String],
}

pub struct Rendering {
    pub output: Result<Output, TemplateError>,
    /// What came from a Secret or a decryption, and what functions made of it. Longest first.
    pub secrets: Vec<String>,
    /// A Secret was read or a value decrypted.
    pub is_sensitive: bool,
}

#[derive(Debug, PartialEq)]
pub enum Output {
    Skipped,
    Value(Json),
}

pub fn is_templated(text: &str) -> bool {
    text.contains("{{") || text.contains(keys::PREFIX)
}

pub fn has_hub_template(text: &str) -> bool {
    text.contains("{{hub")
}

/// Parsed and checked once, then rendered any number of times.
pub struct Template {
    /// As the user wrote it, for messages.
    written: Arc<str>,
    program: Program,
    library: Library,
}

impl Template {
    pub fn of_definition(definition: &Map<String, Json>, options: &Options) -> Result<Self, TemplateError> {
        let definition = Json::Object(definition.clone());
        let text = yaml::write(&definition, Dialect::Template);
        Self::new(&definition.to_string(), &text, Library::Definition, options)
    }

    /// For `object-templates-raw`, which has no context and no `skipObject`.
    pub fn of_raw(text: &str, options: &Options) -> Result<Self, TemplateError> {
        Self::new(text, text, Library::Raw, options)
    }

    fn new(written: &str, text: &str, library: Library, options: &Options) -> Result<Self, TemplateError> {
        let written = Arc::from(written);
        match Program::new(&prepare::prepare(text), library, options) {
            Ok(program) => Ok(Self { written, program, library }),
            Err(cause) if cause.is_decryption() => Err(TemplateError::Resolve { written, cause }),
            Err(cause) => Err(TemplateError::Parse { written, cause }),
        }
    }

    /// Whether it may read `.Object`.
    pub fn uses_object(&self) -> bool {
        self.library == Library::Definition && self.program.uses_object
    }

    pub fn render(&self, context: &Context, lookups: Arc<dyn Lookups>) -> Rendering {
        let mut session = Session::new(Some(lookups));
        self.program.plaintexts.iter().for_each(|plaintext| session.secrets.add_decrypted(plaintext));
        let dot = self.dot(context, &mut session);
        let output = match run::run(&self.program, &dot, &mut session) {
            _ if session.is_skipped => Ok(Output::Skipped),
            Ok(text) => yaml::read(&text, Dialect::Template)
                .map(Output::Value)
                .map_err(|error| TemplateError::Yaml(session.secrets.censor(error))),
            Err(cause) => Err(TemplateError::Resolve { written: self.written.clone(), cause }),
        };
        Rendering { output, secrets: session.secrets.texts(), is_sensitive: session.secrets.is_sensitive() }
    }

    fn dot(&self, context: &Context, session: &mut Session) -> Value {
        if self.library != Library::Definition {
            return Value::context([]);
        }
        let object = context.object.clone().filter(|_| self.uses_object()).map(|mut object| {
            if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
                metadata.remove("managedFields");
            }
            session.secrets.add_object(&object);
            Value::from(&object)
        });
        let fields = [
            ("Object", object),
            ("ObjectName", context.name.as_deref().map(Value::from)),
            ("ObjectNamespace", context.namespace.as_deref().map(Value::from)),
        ];
        Value::context(fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))))
    }
}

/// Renders `spec.customMessage`, which cannot reach the cluster.
pub fn custom_message(template: &str, data: &Json) -> Result<String, TemplateError> {
    let program =
        Program::new(template, Library::Message, &Options::default()).map_err(TemplateError::ParseMessage)?;
    let text = run::run(&program, &data.into(), &mut Session::new(None)).map_err(TemplateError::Message)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Reads `object-templates-raw` that has no template, or whose templates are disabled. Upstream
/// takes that for a manifest, where `yes` is a boolean.
pub fn from_yaml(text: &str) -> Result<Json, TemplateError> {
    yaml::read(text.as_bytes(), Dialect::Manifest).map_err(TemplateError::Yaml)
}

/// Key-sorted block YAML with a final newline, as `kubectl get -o yaml` writes it.
pub fn to_yaml(value: &Json) -> String {
    yaml::write(value, Dialect::Manifest)
}
