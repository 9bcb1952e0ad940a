//! The module as its caller sees it, against the objects in cluster.yaml.

mod guards;
mod rendering;

use kube::core::SelectorExt;
use serde_json::json;

use super::*;

struct Cluster;

impl Lookups for Cluster {
    fn find(&self, query: &Query) -> Result<Vec<Json>, LookupError> {
        let mut objects: Vec<Json> = serde_saphyr::from_str(include_str!("cluster.yaml")).unwrap();
        objects.push(
            json!({"kind": "ClusterClaim", "metadata": {"name": "region"}, "spec": {"value": "north"}}),
        );
        objects.retain(|object| object["kind"] == *query.kind);
        if objects.is_empty() {
            return Err(LookupError::NotServed);
        }
        objects.retain(|object| {
            let metadata = &object["metadata"];
            let labels = serde_json::from_value(metadata["labels"].clone()).unwrap_or_default();
            query.name.as_ref().is_none_or(|name| metadata["name"] == *name)
                && query.namespace.as_ref().is_none_or(|namespace| metadata["namespace"] == *namespace)
                && query.selector.matches(&labels)
        });
        Ok(objects)
    }
}

fn render(template: Result<Template, TemplateError>, context: &Context) -> Rendering {
    match template {
        Ok(template) => template.render(context, Arc::new(Cluster)),
        Err(error) => Rendering { output: Err(error), secrets: Vec::new(), is_sensitive: false },
    }
}

fn raw(text: &str) -> Rendering {
    render(Template::of_raw(text, &Options::default()), &Context::default())
}

fn definition(definition: Json) -> Result<Template, TemplateError> {
    Template::of_definition(definition.as_object().unwrap(), &Options::default())
}

fn value(rendering: Rendering) -> Json {
    match rendering.output {
        Ok(Output::Value(value)) => value,
        other => panic!("{other:?}"),
    }
}

fn failure(rendering: Rendering) -> String {
    rendering.output.unwrap_err().to_string()
}
