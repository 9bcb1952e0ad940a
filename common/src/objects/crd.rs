//! CRDs, generated from the Rust types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use schemars::Schema;
use serde_json::Value;

use super::manifests;

/// Prints CRDs as they are installed.
pub fn to_yaml(crds: impl IntoIterator<Item = CustomResourceDefinition>) -> anyhow::Result<String> {
    let mut crds: Vec<_> = crds.into_iter().collect();
    let versions = crds.iter_mut().flat_map(|crd| &mut crd.spec.versions);
    versions.filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut()).for_each(tidy);
    manifests::to_yaml(&crds)
}

/// For `#[schemars(transform = ...)]` on a field of a Kubernetes type. It drops the descriptions
/// inside: with them a CRD outgrows the annotation that `kubectl apply` keeps it in.
pub fn embedded(schema: &mut Schema) {
    fn strip(schema: &mut Schema) {
        schema.remove("description");
        embedded(schema);
    }
    // The Rust types demand the name of a reference to another object. Kubernetes does not.
    let name = schema.pointer("/properties/name/description").and_then(Value::as_str);
    if name.is_some_and(|text| text.starts_with("Name of the referent"))
        && let Some(Value::Array(required)) = schema.get_mut("required")
    {
        required.retain(|field| field != "name");
    }
    schemars::transform::transform_subschemas(&mut strip, schema);
}

/// The schema of a free-form object.
pub fn any_object(_: &mut schemars::SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn tidy(schema: &mut JSONSchemaProps) {
    // `#[serde(default)]` reaches the schema, and would write empty values into users' objects.
    schema.default.take_if(|default| !matches!(&default.0, Value::String(text) if !text.is_empty()));
    // Doc comments are wrapped for the source, not for `kubectl explain`.
    schema.description = schema.description.as_ref().map(|text| text.replace('\n', " "));
    schema.properties.iter_mut().flat_map(|properties| properties.values_mut()).for_each(tidy);
    if let Some(JSONSchemaPropsOrArray::Schema(items)) = &mut schema.items {
        tidy(items);
    }
    if let Some(JSONSchemaPropsOrBool::Schema(values)) = &mut schema.additional_properties {
        tidy(values);
    }
}
