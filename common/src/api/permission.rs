use std::fmt;

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, ResourceRule, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};

use super::{ApiError, ApiServer, Kind, Verb};

/// Something that one must be allowed to act on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission {
    group: String,
    plural: String,
    subresource: Option<&'static str>,
    name: Option<String>,
    namespace: Option<String>,
}

impl Permission {
    pub fn on(kind: &Kind) -> Self {
        Self::on_resource(&kind.resource.group, &kind.resource.plural)
    }

    pub fn on_resource(group: &str, plural: &str) -> Self {
        Self {
            group: group.to_owned(),
            plural: plural.to_owned(),
            subresource: None,
            name: None,
            namespace: None,
        }
    }

    pub fn subresource(self, subresource: &'static str) -> Self {
        Self { subresource: Some(subresource), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    pub fn in_namespace(self, namespace: Option<String>) -> Self {
        Self { namespace, ..self }
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Whether the rule plainly grants it.
    pub(crate) fn is_in(&self, rule: &ResourceRule, verb: Verb) -> bool {
        let lists = |list: &[String], wanted: &str| list.iter().any(|item| item == "*" || item == wanted);
        let resource = self
            .subresource
            .map_or_else(|| self.plural.clone(), |subresource| format!("{}/{subresource}", self.plural));
        let names = rule.resource_names.as_deref().unwrap_or_default();
        lists(&rule.verbs, verb.as_str())
            && lists(rule.api_groups.as_deref().unwrap_or_default(), &self.group)
            && lists(rule.resources.as_deref().unwrap_or_default(), &resource)
            && (names.is_empty() || self.name.as_ref().is_some_and(|name| names.contains(name)))
    }

    pub(crate) async fn is_granted(&self, server: &ApiServer, verb: Verb) -> Result<bool, ApiError> {
        let attributes = ResourceAttributes {
            verb: Some(verb.as_str().to_owned()),
            group: Some(self.group.clone()),
            resource: Some(self.plural.clone()),
            subresource: self.subresource.map(str::to_owned),
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            ..ResourceAttributes::default()
        };
        let spec =
            SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let review = SelfSubjectAccessReview { spec, ..Default::default() };
        let reply = server.create(&Kind::of::<SelfSubjectAccessReview>(), None, &review).await?;
        Ok(serde_json::from_str::<SelfSubjectAccessReview>(&reply)?
            .status
            .is_some_and(|status| status.allowed))
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plural)?;
        let group = Some(self.group.as_str()).filter(|group| !group.is_empty());
        let parts = [
            (".", group),
            ("/", self.subresource),
            (" named ", self.name.as_deref()),
            (" in namespace ", self.namespace.as_deref()),
        ];
        parts.into_iter().try_for_each(|(lead, part)| part.map_or(Ok(()), |part| write!(f, "{lead}{part}")))
    }
}
