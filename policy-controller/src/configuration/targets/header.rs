//! What an entry says of its objects before any template has run.

use common::{api::Key, objects::prune::ObjectId, reconcile::Class};
use serde_json::Value;

use crate::configuration::{
    definition::{Fields, text},
    problem::{DECODE_ERROR, Problem},
    template::is_templated,
};

pub struct Header<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: Part<'a>,
    pub name: Part<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part<'a> {
    Absent,
    Templated,
    Literal(&'a str),
}

impl<'a> Part<'a> {
    pub fn literal(self) -> Option<&'a str> {
        if let Self::Literal(text) = self { Some(text) } else { None }
    }
}

impl<'a> Header<'a> {
    /// `place` names the entry.
    pub fn read(body: &'a Fields, may_hold_templates: bool, place: &str) -> Result<Self, Problem> {
        let invalid = |message: String| Problem::mistake(Class::Invalid, DECODE_ERROR, message);
        let (Some(api_version), Some(kind)) = (text(body.get("apiVersion")), text(body.get("kind"))) else {
            return Err(invalid(format!(
                "The kind and apiVersion fields are required on the object template {place}"
            )));
        };
        let part = |field| match body.get("metadata").and_then(|metadata| metadata.get(field)) {
            value @ (None | Some(Value::Null | Value::String(_))) => Ok(match text(value) {
                None => Part::Absent,
                Some(text) if may_hold_templates && is_templated(text) => Part::Templated,
                Some(text) => Part::Literal(text),
            }),
            // Read as absent, it would widen the entry to other objects.
            Some(_) => Err(invalid(format!(
                "metadata.{field} of the object template {place} is not text; put it in quotes"
            ))),
        };
        Ok(Self { api_version, kind, namespace: part("namespace")?, name: part("name")? })
    }

    /// The one object that it names outright, if it does.
    pub fn literal_id(&self) -> Option<ObjectId> {
        let key = Key {
            namespace: self.namespace.literal().map(str::to_owned),
            name: self.name.literal()?.to_owned(),
        };
        Some(ObjectId::at_version(self.api_version, self.kind, key))
    }

    /// Such as `namespaced object web of kind Pod has no namespace specified`.
    pub fn lacks_namespace(&self) -> String {
        let name = self.name.literal().map(|name| format!(" {name}")).unwrap_or_default();
        format!("namespaced object{name} of kind {} has no namespace specified", self.kind)
    }
}
