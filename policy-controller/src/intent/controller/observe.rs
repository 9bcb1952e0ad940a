//! Reads what a binding's plan depends on, and no more.

use std::{collections::BTreeMap, sync::Arc};

use common::{
    api::{Key, Kind},
    cache::{Cache, Watch},
    objects::{metadata::map, text::is_object_name},
    reconcile::{Failure, Pass},
};
use k8s_openapi::api::core::v1::{ConfigMap, Pod, ServiceAccount};
use kube::{
    ResourceExt,
    core::{DynamicObject, ObjectMeta, Selector},
};

use super::Cluster;
use crate::intent::{
    api::GoodIntent,
    bound::{Binding, Bound, Selectors},
    catalog::Measure,
    engines::{Engine, PatchData, ScanEnvironment, k8tls, kubearmor, network},
    plan::{Namespace, Observed},
    selector::NAME_LABEL,
};

impl Cluster {
    pub(super) async fn bind(
        &self,
        pass: &Pass,
        binding: &Binding<'_>,
        last: &[GoodIntent],
    ) -> Result<Bound, Failure> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for reference in binding.intents {
            match self.intents.get(pass, &Key::cluster(&reference.name)).await? {
                Some(intent) => found.push(intent),
                None => missing.extend(Some(&reference.name).filter(|name| is_object_name(name))),
            }
        }
        // This watch may lag the binding's, so the server has the last word before anything is withdrawn.
        if last.iter().any(|good| found.iter().all(|intent| intent.spec.intent.id != good.id)) {
            for name in missing {
                let named = Cache::direct(pass, Watch::all().named(name));
                found.extend(named.select(pass, None, &Selector::default()).await?);
            }
        }
        Ok(Bound::new(binding.intents, &found, last))
    }

    /// The enabled engines that the cluster serves. One that is installed later wakes the binding.
    pub(super) async fn engines(&self, pass: &Pass) -> Result<Vec<&'static Engine>, Failure> {
        let mut engines = Vec::new();
        'engines: for engine in &self.enabled {
            for kind in engine.kinds.iter().filter(|kind| !kind.is_built_in()) {
                if self.kinds.find(pass, kind.api_version, kind.kind).await?.is_none() {
                    continue 'engines;
                }
            }
            engines.push(*engine);
        }
        Ok(engines)
    }

    pub(super) async fn observe(
        &self,
        pass: &Pass,
        binding: &Binding<'_>,
        bound: &Bound,
        engines: &[&'static Engine],
    ) -> Result<Observed, Failure> {
        let patches = match bound.has_measure(|measure| matches!(measure, Measure::Patches(_))) {
            true => self.patch_data(pass).await?,
            false => None,
        };
        let scans = binding.namespace_names.is_some()
            && bound.has_measure(|measure| matches!(measure, Measure::TlsScan { .. }));
        Ok(Observed {
            enabled: self.enabled.clone(),
            engines: engines.to_vec(),
            namespaces: match &binding.selectors {
                Ok(selectors) if !bound.rules.is_empty() => {
                    self.namespaces(pass, binding, bound, selectors, engines).await?
                }
                _ => BTreeMap::new(),
            },
            patches: PatchData::read(&self.own_namespace, patches.as_deref()),
            scan: if scans && k8tls::ENGINE.is_among(engines) {
                self.scan_environment(pass).await?
            } else {
                ScanEnvironment::default()
            },
        })
    }

    async fn namespaces(
        &self,
        pass: &Pass,
        binding: &Binding<'_>,
        bound: &Bound,
        selectors: &Selectors,
        engines: &[&'static Engine],
    ) -> Result<BTreeMap<String, Namespace>, Failure> {
        let mut names = Vec::from_iter(binding.meta.namespace.clone());
        if names.is_empty() {
            let all = self.namespace_cache(pass).all(pass).await?;
            names.extend(
                all.iter()
                    .filter(|found| found.metadata.deletion_timestamp.is_none())
                    .map(|found| found.name_any()),
            );
            names.retain(|name| selectors.namespaces.matches(&map([(NAME_LABEL, name)])));
        }
        let has_kubearmor = kubearmor::ENGINE.is_among(engines);
        let follows_pods = selectors.pods.needs_pods()
            || has_kubearmor && selectors.pods.resolve(&[]).is_ok_and(|pods| kubearmor::needs_pods(&pods));
        let has_neighbours =
            bound.has_measure(|measure| matches!(measure, Measure::Restrict(..) | Measure::Patches(_)));
        let mut namespaces = BTreeMap::new();
        for name in names {
            let mut there = Namespace::default();
            if has_neighbours {
                there.network_policies = self.network_policies.in_namespace(pass, &name).await?;
            }
            if follows_pods || there.network_policies.iter().any(|policy| network::may_defeat(policy)) {
                there.pods = self.pod_cache(pass).in_namespace(pass, &name).await?;
            }
            namespaces.insert(name, there);
        }
        Ok(namespaces)
    }

    async fn patch_data(&self, pass: &Pass) -> Result<Option<Arc<ConfigMap>>, Failure> {
        let key = Key::new(&self.own_namespace, PatchData::CONFIG_MAP);
        let watch = || Watch::all().namespaces(key.namespace.clone()).named(&key.name);
        Ok(self.patches.get(pass, (), watch).get(pass, &key).await?)
    }

    async fn scan_environment(&self, pass: &Pass) -> Result<ScanEnvironment, Failure> {
        const NAMESPACE: &str = ScanEnvironment::NAMESPACE;
        if !self.has_namespace(pass, NAMESPACE).await? {
            return Ok(ScanEnvironment { missing: vec![format!("the namespace {NAMESPACE}")] });
        }
        let no_rights = || ScanEnvironment {
            missing: vec![format!("rights in {NAMESPACE}, as deploy/policy-controller/k8tls grants them")],
        };
        // Each watch finds out for itself that the rights have come.
        for kind in k8tls::ENGINE.kinds {
            if self.generated(pass, kind).readable().await.is_err() {
                return Ok(no_rights());
            }
        }
        let mut missing = Vec::new();
        for (kind, name) in ScanEnvironment::NEEDS {
            let (key, kind) = (
                Key::new(NAMESPACE, name),
                if kind == "ConfigMap" { Kind::of::<ConfigMap>() } else { Kind::of::<ServiceAccount>() },
            );
            let cache = self.metadata.get(pass, kind.clone(), || {
                Watch::metadata_of(kind.clone()).namespaces([NAMESPACE.to_owned()])
            });
            if cache.readable().await.is_err() {
                return Ok(no_rights());
            }
            missing.extend(cache.get(pass, &key).await?.is_none().then(|| format!("{} {key}", kind.name())));
        }
        Ok(ScanEnvironment { missing })
    }

    pub(super) async fn has_namespace(&self, pass: &Pass, name: &str) -> Result<bool, Failure> {
        Ok(self.namespace_cache(pass).get(pass, &Key::cluster(name)).await?.is_some())
    }

    fn namespace_cache(&self, pass: &Pass) -> Cache<DynamicObject> {
        self.metadata_cache(pass, Kind::of::<k8s_openapi::api::core::v1::Namespace>())
    }

    fn pod_cache(&self, pass: &Pass) -> Cache<DynamicObject> {
        self.metadata_cache(pass, Kind::of::<Pod>())
    }

    /// Holds names and labels, so nothing else about an object wakes a binding.
    fn metadata_cache(&self, pass: &Pass, kind: Kind) -> Cache<DynamicObject> {
        self.metadata.get(pass, kind.clone(), || {
            Watch::metadata_of(kind).trimming(|object| {
                let ObjectMeta { namespace, name, labels, resource_version, deletion_timestamp, .. } =
                    std::mem::take(&mut object.metadata);
                object.metadata = ObjectMeta {
                    namespace,
                    name,
                    labels,
                    resource_version,
                    deletion_timestamp,
                    ..ObjectMeta::default()
                };
                object.types = None;
            })
        })
    }
}
