//! Turns an entry into the objects that it stands for.

mod header;
mod namespaces;

use std::sync::Arc;

use common::{
    api::{Key, Kind},
    objects::namespaces::label_selector,
    reconcile::Class,
};
use kube::{ResourceExt, core::Selector};
use serde_json::Value;

use self::header::Part;
pub use self::{header::Header, namespaces::selected_namespaces};
use super::{
    api::{ConfigurationPolicy, ObjectTemplate},
    cluster::{Cluster, Object},
    definition::{Definition, unmarked},
    entries::Entries,
    evaluate::Settings,
    problem::{DECODE_ERROR, NOT_SERVED, Problem, TEMPLATE_ERROR},
    render::render,
    template::{self, Context, Options, Output, Template},
};

pub enum Targets {
    Some {
        kind: Kind,
        selector: Option<Selector>,
        targets: Vec<Target>,
    },
    /// The entry is compliant, for this reason.
    None(String),
}

#[derive(Clone)]
pub struct Target {
    pub namespace: Option<String>,
    /// Without one, any object of the kind in the namespace will do.
    pub name: Option<String>,
    pub definition: Arc<Definition>,
}

/// Where an object is wanted, as far as is known before rendering.
#[derive(Default)]
struct Place {
    namespace: Option<String>,
    name: Option<String>,
    selected: Option<Object>,
}

pub struct Resolver<'a> {
    pub policy: &'a ConfigurationPolicy,
    pub cluster: &'a Cluster<'a>,
    pub settings: &'a Settings,
    pub entries: &'a Entries<'a>,
    pub index: usize,
    pub entry: &'a ObjectTemplate,
}

impl Resolver<'_> {
    pub async fn resolve(&self) -> Result<Targets, Problem> {
        let header =
            Header::read(&self.entry.object_definition, self.entries.may_hold_templates, &self.place())?;
        let template = self.template();
        let kind = self.cluster.kind(header.api_version, header.kind).await;
        let Some(kind) = kind.map_err(|failure| {
            Problem::of_request("api error", self.context("Error finding the kind"), failure)
        })?
        else {
            return self.resolve_unserved(&header, template.ok().flatten()).await;
        };
        if self.cluster.is_watched() && !kind.watchable {
            let message = format!(
                "Error with object-template at index [{}], it may require evaluationInterval to be set: \
                 watch not supported on this resource",
                self.index
            );
            return Err(Problem::error(Class::Invalid, "unwatchable resource", message));
        }

        let selected = match header.namespace {
            Part::Absent | Part::Templated if kind.namespaced => {
                selected_namespaces(self.policy, self.cluster, self.settings).await?
            }
            _ => None,
        };
        let selector = self.selector(&header)?;
        let places = self.places(&kind, &header, selected.as_deref(), selector.as_ref()).await?;
        if places.is_empty() {
            return Ok(none_selected(&header));
        }
        let (mut targets, mut has_skipped) = (Vec::new(), false);
        for (place, definition) in
            places.iter().zip(self.definitions(&kind, &header, template?, &places).await?)
        {
            let Some(definition) = definition else {
                has_skipped = true;
                continue;
            };
            let target = self.target(&kind, &header, selected.is_some(), place, definition)?;
            // Where a template gives the namespace, the selector has looked in all of them.
            if place.selected.as_ref().is_none_or(|object| object.metadata.namespace == target.namespace) {
                targets.push(target);
            }
        }
        Ok(match (targets.is_empty(), has_skipped) {
            (false, _) => Targets::Some { kind, selector, targets },
            (true, true) => all_skipped(&header),
            (true, false) => none_selected(&header),
        })
    }

    fn template(&self) -> Result<Option<Template>, Problem> {
        let body = &self.entry.object_definition;
        if !self.entries.may_hold_templates || !template::is_templated(&self.source()) {
            return Ok(None);
        }
        let options = Options { keys: self.entries.keys.as_ref(), denied: &self.settings.denied_functions };
        Template::of_definition(body, &options)
            .map(Some)
            .map_err(|error| Problem::error(Class::Invalid, TEMPLATE_ERROR, error))
    }

    /// `skipObject` lets an entry name a kind that only some clusters have.
    async fn resolve_unserved(
        &self,
        header: &Header<'_>,
        template: Option<Template>,
    ) -> Result<Targets, Problem> {
        if let Some(template) = template {
            let blank = Context {
                namespace: Some(String::new()),
                name: Some(String::new()),
                object: Some(Value::Object(Default::default())),
            };
            let rendered = render(self.cluster, template, vec![blank]).await.unwrap_or_default();
            if rendered.iter().any(|rendered| matches!(rendered.output, Output::Skipped)) {
                return Ok(all_skipped(header));
            }
        }
        let message = format!(
            "couldn't find mapping resource with kind {} in API version {}, please check if you have CRD deployed",
            header.kind, header.api_version
        );
        Err(Problem::error(Class::Refused, NOT_SERVED, message))
    }

    fn selector(&self, header: &Header<'_>) -> Result<Option<Selector>, Problem> {
        let labels = self.entry.object_selector.clone().filter(|_| header.name.literal().is_none());
        labels.map(label_selector).transpose().map_err(|error| {
            let context = self.context("Error parsing provided objectSelector");
            Problem::error(Class::Invalid, "objectSelector error", format!("{context}: {error}"))
        })
    }

    async fn places(
        &self,
        kind: &Kind,
        header: &Header<'_>,
        selected: Option<&[String]>,
        selector: Option<&Selector>,
    ) -> Result<Vec<Place>, Problem> {
        let nowhere = || {
            format!("{} from the policy namespaceSelector nor the object metadata", header.lacks_namespace())
        };
        let namespaces = match (header.namespace, selected) {
            _ if !kind.namespaced => vec![None],
            (Part::Literal(namespace), _) => vec![Some(namespace.to_owned())],
            (_, Some(selected @ [_, ..])) => selected.iter().cloned().map(Some).collect(),
            (Part::Templated, _) => vec![None],
            (Part::Absent, _) => {
                return Err(Problem::mistake(Class::Blocked, "K8s missing namespace", nowhere()));
            }
        };
        let name = header.name.literal().map(str::to_owned);
        let Some(selector) = selector else {
            return Ok(namespaces
                .into_iter()
                .map(|namespace| Place { namespace, name: name.clone(), selected: None })
                .collect());
        };
        let lists = namespaces.into_iter().map(|namespace| async move {
            let objects = self.cluster.list(kind, namespace.as_deref(), selector).await?;
            let place = |object: Object| Place {
                namespace: namespace.clone(),
                name: Some(object.name_any()),
                selected: Some(object),
            };
            Ok(objects.into_iter().map(place).collect::<Vec<_>>())
        });
        let lists: Result<Vec<_>, _> = self.cluster.concurrently(lists).await.into_iter().collect();
        let context = self.context("Error listing resources with provided objectSelector");
        Ok(lists
            .map_err(|failure| Problem::of_request("objectSelector error", context, failure))?
            .into_iter()
            .flatten()
            .collect())
    }

    /// One for each place; `None` where the template skips it.
    async fn definitions(
        &self,
        kind: &Kind,
        header: &Header<'_>,
        template: Option<Template>,
        places: &[Place],
    ) -> Result<Vec<Option<Arc<Definition>>>, Problem> {
        let Some(template) = template else {
            let literal = Definition::new(self.entry.object_definition.clone(), self.entries.secrets.clone());
            return Ok(vec![Some(Arc::new(literal)); places.len()]);
        };
        // A template that cannot tell the places apart is rendered once for all.
        let rendered_for = if self.source().contains(".Object") { places.len() } else { 1 };
        // Where a template chooses the namespace, it is not yet known which object is meant.
        let fetches_object =
            template.uses_object() && !(kind.namespaced && header.namespace == Part::Templated);
        let contexts: Vec<_> = places
            .iter()
            .take(rendered_for)
            .map(|place| self.template_context(kind, place, fetches_object))
            .collect();
        let contexts = self.cluster.concurrently(contexts).await.into_iter().collect::<Result<_, _>>()?;
        let mut definitions = Vec::new();
        for rendered in render(self.cluster, template, contexts).await? {
            definitions.push(match rendered.output {
                Output::Skipped => None,
                Output::Value(Value::Object(body)) => Some(Arc::new(Definition::new(body, rendered.secrets))),
                Output::Value(_) => {
                    let message =
                        format!("the object template {} does not render to an object", self.place());
                    return Err(Problem::error(Class::Blocked, DECODE_ERROR, message));
                }
            });
        }
        Ok(definitions.into_iter().cycle().take(places.len()).collect())
    }

    async fn template_context(
        &self,
        kind: &Kind,
        place: &Place,
        fetches_object: bool,
    ) -> Result<Context, Problem> {
        let Place { namespace, name, selected } = place;
        let object = match name {
            Some(name) if selected.is_none() && fetches_object => {
                let found =
                    self.cluster.get(kind, &Key { namespace: namespace.clone(), name: name.clone() }).await;
                found.map_err(|failure| {
                    Problem::of_request("api error", self.context("Error retrieving an object"), failure)
                })?
            }
            _ => selected.clone(),
        };
        let object =
            name.as_ref().map(|_| object.map(|object| unmarked(kind, &object)).unwrap_or_default().into());
        Ok(Context { namespace: namespace.clone(), name: name.clone(), object })
    }

    /// A template may repeat what a selector chose, and may not overrule it.
    fn target(
        &self,
        kind: &Kind,
        header: &Header<'_>,
        has_selection: bool,
        place: &Place,
        definition: Arc<Definition>,
    ) -> Result<Target, Problem> {
        let mismatch = |message: &str| Err(Problem::mistake(Class::Blocked, TEMPLATE_ERROR, message));
        let rendered = Header::read(&definition.body, false, &self.place())?;
        let namespace = rendered
            .namespace
            .literal()
            .map(str::to_owned)
            .or(place.namespace.clone())
            .filter(|_| kind.namespaced);
        let name = rendered.name.literal().map(str::to_owned).or(place.name.clone());
        if has_selection && namespace != place.namespace {
            mismatch(
                "The object definition's namespace must match the result from the namespace selector after template resolution",
            )
        } else if kind.namespaced && namespace.is_none() {
            mismatch(&format!("{} after template resolution", header.lacks_namespace()))
        } else if place.selected.is_some() && name != place.name {
            mismatch(
                "The object definition's name must match the result from the object selector after template resolution",
            )
        } else {
            Ok(Target { namespace, name, definition })
        }
    }

    fn source(&self) -> String {
        serde_json::to_string(&self.entry.object_definition).unwrap_or_default()
    }

    fn place(&self) -> String {
        format!("at index {} in policy {}", self.index, self.policy.name_any())
    }

    fn context(&self, what: &str) -> String {
        format!("{what} in the object-template at index [{}]", self.index)
    }
}

fn none_selected(header: &Header<'_>) -> Targets {
    Targets::None(format!("No objects of kind {} were matched from the policy objectSelector", header.kind))
}

fn all_skipped(header: &Header<'_>) -> Targets {
    Targets::None(format!(
        "All objects of kind {} were skipped by the `skipObject` template function",
        header.kind
    ))
}
