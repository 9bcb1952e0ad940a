//! Refuses to start, naming the fix, when a CRD or a permission is missing.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt,
};

use anyhow::{Context, bail};
use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};

use crate::api::{ApiError, ApiServer, Kind, Verb};

/// Something that the controller must be allowed to act on.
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

    async fn is_granted(&self, server: &ApiServer, verb: Verb) -> Result<bool, ApiError> {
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

#[derive(Default)]
pub(super) struct Needs {
    pub kinds: HashSet<Kind>,
    pub crd_sources: HashMap<Kind, &'static str>,
    pub permissions: BTreeSet<(Permission, Verb)>,
}

impl Needs {
    pub async fn check(&self, server: &ApiServer) -> anyhow::Result<()> {
        let served =
            self.kinds.iter().map(async |kind| {
                let found = server.discover(&kind.resource.api_version, kind.name()).await?;
                Ok::<_, ApiError>(found.is_none().then(|| {
                    (kind.qualified_plural(), self.crd_sources.get(kind).unwrap_or(&server.manager))
                }))
            });
        let served = try_join_all(served).await.context("cannot read the cluster's API")?;
        if let Some((missing, binary)) = served.into_iter().flatten().min() {
            bail!("the cluster does not serve {missing}; run `{binary} crds | kubectl apply -f -`");
        }

        let reviews = self.permissions.iter().map(|(permission, verb)| permission.is_granted(server, *verb));
        let granted = try_join_all(reviews).await.context("cannot check this identity's permissions")?;
        let mut denied = BTreeMap::<_, Vec<_>>::new();
        for ((permission, verb), _) in self.permissions.iter().zip(granted).filter(|(_, granted)| !granted) {
            denied.entry(permission).or_default().push(verb.as_str());
        }
        if !denied.is_empty() {
            let denied: Vec<_> =
                denied.iter().map(|(on, verbs)| format!("{} {on}", verbs.join(","))).collect();
            bail!(
                "this identity may not {}; grant that, as deploy/{}/rbac.yaml does",
                denied.join("; "),
                server.manager
            );
        }
        Ok(())
    }
}
