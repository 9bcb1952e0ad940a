//! Everything that planning may know of the cluster.

use std::{collections::BTreeMap, sync::Arc};

use common::{
    api::{Key, Verb},
    cache::{Cache, Cached, Caches, Watch},
    objects::{
        metadata::{controller_of, drop_last_applied, label},
        secret::Secrets,
    },
    process::Runtime,
    reconcile::{Failure, Pass},
};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, Node, PersistentVolumeClaim, Pod, Secret, Service, ServiceAccount},
    policy::v1::PodDisruptionBudget,
    rbac::v1::{Role, RoleBinding},
};
use kube::{
    ResourceExt,
    core::{DynamicObject, ObjectMeta},
};

use super::{
    names::{KES_LABEL, Names, S3_SERVICE, TENANT_LABEL},
    pods,
    render::IMAGE_CHECK_LABEL,
};
use crate::{api::Tenant, settings::Settings};

/// Kubernetes keeps its own CA in every namespace, under this name.
pub const CLUSTER_CA: &str = "kube-root-ca.crt";

pub struct Cluster {
    pub tenants: Cache<Tenant>,
    pub secrets: Cache<Secret>,
    config_maps: Cache<ConfigMap>,
    cluster_ca: Cache<ConfigMap>,
    pub services: Cache<Service>,
    pub stateful_sets: Cache<StatefulSet>,
    pub budgets: Cache<PodDisruptionBudget>,
    pub accounts: Cache<ServiceAccount>,
    pub roles: Cache<Role>,
    pub role_bindings: Cache<RoleBinding>,
    pub pods: Cache<Pod>,
    pub image_checks: Cache<Pod>,
    pub claims: Cache<PersistentVolumeClaim>,
    pub monitors: Caches<(), DynamicObject>,
    kes_pods: Caches<(), Pod>,
    nodes: Caches<(), Node>,
}

/// The default is a cluster with nothing in it.
#[derive(Default)]
pub struct Observed {
    pub secrets: Secrets,
    pub config_maps: BTreeMap<String, Arc<ConfigMap>>,
    pub services: BTreeMap<String, Arc<Service>>,
    /// The pools'.
    pub stateful_sets: Vec<Arc<StatefulSet>>,
    pub kes: Option<Arc<StatefulSet>>,
    pub pods: Vec<Arc<Pod>>,
    pub claims: Vec<Arc<PersistentVolumeClaim>>,
    pub kes_pods: Vec<Arc<Pod>>,
    /// `certConfig.commonName` is the name of a Node.
    pub common_name_is_a_node: bool,
}

impl Cluster {
    pub fn watch(runtime: &mut Runtime, read_only: bool) -> Self {
        use Verb::{Create, Delete, Patch};
        fn generated<K: Cached + kube::Resource<DynamicType = (), Scope: 'static>>() -> Watch<K> {
            let is_a_tenants = |meta: &ObjectMeta| {
                controller_of(meta).is_some_and(|owner| owner.kind == "Tenant")
                    || label(meta, TENANT_LABEL).is_some()
            };
            Watch::all()
                .keeping(move |object: &K| is_a_tenants(object.meta()))
                .trimming(|object: &mut K| drop_last_applied(object.meta_mut()))
        }
        let writes = |verbs: &'static [Verb]| if read_only { &[] } else { verbs };
        Self {
            tenants: runtime.cache(Watch::all().trimming(|tenant: &mut Tenant| {
                let ObjectMeta { name, namespace, creation_timestamp, .. } =
                    std::mem::take(&mut tenant.metadata);
                tenant.metadata = ObjectMeta { name, namespace, creation_timestamp, ..ObjectMeta::default() };
                (tenant.spec, tenant.status) = Default::default();
            })),
            secrets: runtime.cache(
                Watch::on_demand()
                    .trimming(|secret: &mut Secret| drop_last_applied(&mut secret.metadata))
                    .needing(writes(&[Create, Patch, Delete])),
            ),
            config_maps: runtime.cache(Watch::on_demand()),
            cluster_ca: runtime.cache(
                Watch::all().named(CLUSTER_CA).trimming(|ca: &mut ConfigMap| ca.metadata.annotations = None),
            ),
            services: runtime.cache(generated().needing(writes(&[Create, Patch, Delete]))),
            stateful_sets: runtime.cache(generated().needing(writes(&[Create, Patch, Delete]))),
            budgets: runtime.cache(
                generated()
                    .trimming(|budget: &mut PodDisruptionBudget| budget.status = None)
                    .needing(writes(&[Create, Patch, Delete])),
            ),
            accounts: runtime.cache(generated().needing(writes(&[Create]))),
            roles: runtime.cache(Watch::on_demand().needing(writes(&[Delete]))),
            role_bindings: runtime.cache(Watch::on_demand().needing(writes(&[Delete]))),
            pods: runtime
                .cache(Watch::all().labelled(TENANT_LABEL).trimming(pods::trim).needing(writes(&[Delete]))),
            image_checks: runtime.cache(
                Watch::all().labelled(IMAGE_CHECK_LABEL).trimming(pods::trim).needing(writes(&[Create])),
            ),
            claims: runtime.cache(generated().trimming(trim_claim).needing(writes(&[Patch]))),
            monitors: runtime.caches(),
            kes_pods: runtime.caches(),
            nodes: runtime.caches(),
        }
    }

    pub async fn observe(
        &self,
        pass: &Pass,
        tenant: &Tenant,
        settings: &Settings,
    ) -> Result<Observed, Failure> {
        let names = Names::new(tenant, &settings.cluster_domain);
        let is_ours = |meta: &ObjectMeta| label(meta, TENANT_LABEL) == Some(&names.tenant);
        let mut observed = Observed {
            secrets: Secrets::observe(
                pass,
                &self.secrets,
                secret_names(tenant, &names).map(|name| names.key(name)),
            )
            .await?,
            stateful_sets: self.stateful_sets.in_namespace(pass, &names.namespace).await?,
            kes: self.stateful_sets.get(pass, &names.key(names.kes())).await?,
            pods: self.pods.in_namespace(pass, &names.namespace).await?,
            claims: self.claims.in_namespace(pass, &names.namespace).await?,
            ..Observed::default()
        };
        observed.stateful_sets.retain(|set| is_ours(&set.metadata) && set.name_any() != names.kes());
        observed.claims.retain(|claim| is_ours(&claim.metadata));
        observed.pods.retain(|pod| {
            is_ours(&pod.metadata)
                && controller_of(&pod.metadata).is_some_and(|owner| owner.kind == "StatefulSet")
        });

        let referenced = tenant
            .spec
            .env
            .iter()
            .filter_map(|variable| variable.value_from.as_ref()?.config_map_key_ref.as_ref());
        let config_maps =
            referenced.map(|reference| (&self.config_maps, reference.name.as_str())).collect::<Vec<_>>();
        for (cache, name) in config_maps.into_iter().chain([(&self.cluster_ca, CLUSTER_CA)]) {
            observed
                .config_maps
                .extend(cache.get(pass, &names.key(name)).await?.map(|found| (name.to_owned(), found)));
        }
        for name in [S3_SERVICE.to_owned(), names.console_service()] {
            observed
                .services
                .extend(self.services.get(pass, &names.key(&name)).await?.map(|found| (name, found)));
        }
        if tenant.spec.kes.is_some() {
            let pods = self.kes_pods.get(pass, (), || Watch::all().labelled(KES_LABEL).trimming(pods::trim));
            observed.kes_pods = pods.in_namespace(pass, &names.namespace).await?;
        }
        let common_name = &tenant.spec.cert_config.common_name;
        if !common_name.is_empty() {
            let node =
                self.nodes.get(pass, (), Watch::on_demand).get(pass, &Key::cluster(common_name)).await?;
            observed.common_name_is_a_node = node.is_some();
        }
        Ok(observed)
    }

    /// One Service name means one tenant for each namespace. The oldest has it.
    pub async fn check_is_first(&self, pass: &Pass, tenant: &Tenant) -> Result<(), Failure> {
        let tenants = self.tenants.in_namespace(pass, &tenant.namespace().unwrap_or_default()).await?;
        let service =
            self.services.get(pass, &Key::new(tenant.namespace().unwrap_or_default(), S3_SERVICE)).await?;
        let owner =
            service.as_ref().and_then(|service| controller_of(&service.metadata)).map(|owner| &owner.name);
        // Creation times are in whole seconds, so the one that has the Service settles a tie.
        let first = tenants.iter().min_by_key(|other| {
            (other.metadata.name.as_ref() != owner, other.creation_timestamp(), other.name_any())
        });
        match first.map(|first| first.name_any()).filter(|first| *first != tenant.name_any()) {
            Some(first) => Err(Failure::blocked(
                "NamespaceTaken",
                format!("Tenant {first} runs in this namespace; move this one to a namespace of its own"),
            )),
            None => Ok(()),
        }
    }
}

impl Observed {
    pub fn names(&self, tenant: &Tenant, settings: &Settings) -> Names {
        Names::as_running(tenant, &self.stateful_sets, &settings.cluster_domain)
    }
}

fn secret_names(tenant: &Tenant, names: &Names) -> impl Iterator<Item = String> + use<> {
    let spec = &tenant.spec;
    let mut all = vec![
        spec.configuration.name.clone(),
        names.server_secret(),
        names.tls_secret(),
        names.scrape_secret(),
    ];
    let referenced =
        spec.env.iter().filter_map(|variable| variable.value_from.as_ref()?.secret_key_ref.as_ref());
    all.extend(referenced.map(|reference| reference.name.clone()));
    all.extend(spec.users.iter().map(|user| user.name.clone()));
    let lists =
        [&spec.external_cert_secret, &spec.external_ca_cert_secret, &spec.external_client_cert_secrets];
    all.extend(lists.into_iter().flatten().map(|reference| reference.name.clone()));
    if let Some(kes) = &spec.kes {
        all.extend([
            kes.kes_secret.name.clone(),
            kes.gcp_credential_secret_name.clone(),
            names.kes_tls_secret(),
            names.client_tls_secret(),
        ]);
        let singles = [&kes.external_cert_secret, &kes.client_cert_secret, &spec.external_client_cert_secret];
        all.extend(singles.into_iter().flatten().map(|reference| reference.name.clone()));
    }
    all.into_iter().filter(|name| !name.is_empty())
}

pub fn keep_only_our_annotations(meta: &mut ObjectMeta) {
    meta.annotations
        .iter_mut()
        .for_each(|annotations| annotations.retain(|key, _| key.starts_with("ballast.dev/")));
}

fn trim_claim(claim: &mut PersistentVolumeClaim) {
    keep_only_our_annotations(&mut claim.metadata);
    (claim.metadata.finalizers, claim.status) = (None, None);
}
