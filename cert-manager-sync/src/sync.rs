//! One pass over one bundle: observe, plan, apply, report.

use std::{collections::BTreeSet, sync::Arc};

use common::{
    api::{ApiError, Key, Kind, Verb},
    cache::{Cache, Caches, ReadError, Watch},
    objects::{
        Fit, apply,
        metadata::map,
        namespaces,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::fit_name,
    },
    pki::Bundle,
    process::{Permission, Runtime},
    reconcile::{Class, Failure, Pass},
};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use kube::{ResourceExt, core::ObjectMeta};

use crate::{
    api::Layout,
    history::History,
    report::{Report, Written},
    sources::{Holder, Sources},
    targets::{self, Content, Copy, Writer},
    tenants::{self, Tenant},
    validate::Valid,
};

const HISTORY_LABEL: &str = "trust.ballast.dev/history-of";

pub struct Syncer {
    sources: Sources,
    histories: Cache<ConfigMap>,
    secrets: Caches<String, Secret>,
    config_maps: Caches<String, ConfigMap>,
    namespaces: Caches<(), Namespace>,
    tenants: Caches<(), Tenant>,
    own_namespace: String,
    served_namespaces: Vec<String>,
    dry_run: bool,
}

/// What a pass works with, beside its spec.
#[derive(Default)]
pub struct Setting<'a> {
    /// The Tenants that count, if not all do.
    pub tenants: Option<&'a Cache<Tenant>>,
    /// The labels of the other bundles that exist.
    pub other_bundles: Vec<String>,
}

impl Syncer {
    pub fn new(runtime: &mut Runtime, dry_run: bool) -> Self {
        let own_namespace = runtime.own_namespace().to_owned();
        if !dry_run {
            let histories =
                Permission::on(&Kind::of::<ConfigMap>()).in_namespace(Some(own_namespace.clone()));
            runtime.require(histories, &[Verb::Create, Verb::Patch]);
        }
        Self {
            sources: Sources::new(runtime),
            histories: runtime
                .cache(Watch::all().namespaces([own_namespace.clone()]).labelled(HISTORY_LABEL)),
            secrets: runtime.caches(),
            config_maps: runtime.caches(),
            namespaces: runtime.caches(),
            tenants: runtime.caches(),
            served_namespaces: runtime.namespaces().to_vec(),
            own_namespace,
            dry_run,
        }
    }

    pub async fn sync(&self, pass: &Pass, valid: &Valid, setting: &Setting<'_>) -> Report {
        let mut report = Report::default();
        let reads: Vec<_> =
            valid.sources.iter().map(|source| self.sources.read(pass, source, &valid.id)).collect();
        report.readings = pass.concurrently(reads).await.into_iter().flatten().collect();
        report.stopped_by = self.distribute(pass, valid, setting, &mut report).await.err();
        report
    }

    async fn distribute(
        &self,
        pass: &Pass,
        valid: &Valid,
        setting: &Setting<'_>,
        report: &mut Report,
    ) -> Result<(), Failure> {
        let ((namespaces, tenants), history) =
            futures::try_join!(self.choose_namespaces(pass, valid, setting), self.load(pass, &valid.id))?;

        report.wanted_copies = namespaces.len() * valid.layouts.len();
        report.history = history.advance(&report.readings, &valid.rules, pass.now());
        if let Some(change) = report.history.next_change(&valid.rules, pass.now()) {
            pass.again_after(change.duration_since(pass.now()).unsigned_abs());
        }
        report.bundle = match report.history.bundle(&valid.rules, pass.now()) {
            Err(_) if report.failures().next().is_some() => return Ok(()),
            bundle => bundle?,
        };
        let current_targets: BTreeSet<_> =
            valid.layouts.iter().map(|(holder, _)| (*holder, valid.target_name.clone())).collect();
        report.history.targets().extend(current_targets.iter().cloned());

        let mut writers = (None, None);
        for (holder, layout) in &valid.layouts {
            match holder {
                Holder::Secret => {
                    writers.0 =
                        Some(self.writer(pass, &self.secrets, valid, setting, layout, &report.bundle)?)
                }
                Holder::ConfigMap => {
                    writers.1 =
                        Some(self.writer(pass, &self.config_maps, valid, setting, layout, &report.bundle)?)
                }
            }
        }
        // First, so that no crash can hand out a certificate and then forget it.
        self.store(pass, &valid.id, &report.history).await?;
        report.copies = write_all(pass, Holder::Secret, writers.0, &namespaces).await;
        report.copies.extend(write_all(pass, Holder::ConfigMap, writers.1, &namespaces).await);
        report.tenants_not_using_it = not_using(valid, &tenants, &namespaces);

        if valid.deletes && !self.dry_run {
            let copies = report.copies.iter().map(|Written { holder, namespace, result }| {
                result
                    .as_ref()
                    .map(|_| ObjectId::new(&holder.kind(), Key::new(namespace, &valid.target_name)))
            });
            if let Ok(wanted) = Wanted::from_plan(copies)
                && !self.prune(pass, &valid.id, &mut report.history, &wanted).await?
            {
                *report.history.targets() = current_targets;
                self.store(pass, &valid.id, &report.history).await?;
            }
        }
        Ok(())
    }

    /// Deletes every copy of a bundle that is being deleted, then its history.
    pub async fn remove(&self, pass: &Pass, id: &str, nothing: &Wanted) -> Result<(), Failure> {
        self.prune(pass, id, &mut self.load(pass, id).await?, nothing).await?;
        let history = self.histories.get(pass, &self.history_key(id)).await?;
        let deletion = history
            .and_then(|history| Deletion::of(self.histories.kind(), &history.metadata, Consent::Managed));
        prune(pass, nothing, deletion.into_iter().collect()).await
    }

    /// Returns whether there was anything to delete.
    async fn prune(
        &self,
        pass: &Pass,
        id: &str,
        history: &mut History,
        wanted: &Wanted,
    ) -> Result<bool, Failure> {
        let mut found = false;
        for (holder, name) in history.targets().iter() {
            found |= match holder {
                Holder::Secret => {
                    targets::prune_copies(pass, &targets::cache(pass, &self.secrets, name), id, wanted)
                        .await?
                }
                Holder::ConfigMap => {
                    targets::prune_copies(pass, &targets::cache(pass, &self.config_maps, name), id, wanted)
                        .await?
                }
            };
        }
        Ok(found)
    }

    fn writer<'a, K: Copy>(
        &self,
        pass: &'a Pass,
        caches: &Caches<String, K>,
        valid: &Valid,
        setting: &'a Setting<'_>,
        layout: &Layout,
        bundle: &Bundle,
    ) -> Result<Writer<'a, K>, Failure> {
        Ok(Writer {
            pass,
            content: Content::new(valid, layout, bundle)?,
            cache: targets::cache(pass, caches, &valid.target_name),
            adopt_unless: valid.adopt.then_some(&setting.other_bundles),
            dry_run: self.dry_run,
        })
    }

    async fn choose_namespaces(
        &self,
        pass: &Pass,
        valid: &Valid,
        setting: &Setting<'_>,
    ) -> Result<(Vec<Arc<Namespace>>, Vec<Arc<Tenant>>), Failure> {
        let tenants = match setting.tenants {
            Some(tenants) => tenants.all(pass).await?,
            None if valid.with_tenant => match self.tenants.get(pass, (), tenants::watch).all(pass).await {
                Err(ReadError::Api(ApiError::NotFound(_))) => {
                    let message =
                        "withTenant needs the Tenant CRD; run `tenant-controller crds | kubectl apply -f -`";
                    return Err(Failure::blocked("CrdMissing", message));
                }
                tenants => tenants?,
            },
            None if valid.layouts.iter().any(|(holder, _)| *holder == Holder::Secret) => {
                self.tenants.get(pass, (), tenants::watch).all_if_readable(pass).await
            }
            None => Vec::new(),
        };
        // An instance that is confined to namespaces may lack the right to list them.
        let mut candidates = if self.served_namespaces.is_empty() || valid.by_label {
            self.namespaces.get(pass, (), namespaces::watch).all(pass).await?
        } else {
            let named = |name: &String| Namespace {
                metadata: ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() },
                ..Namespace::default()
            };
            self.served_namespaces.iter().map(named).map(Arc::new).collect()
        };
        let with_tenant: BTreeSet<_> = tenants.iter().map(|tenant| &tenant.metadata.namespace).collect();
        candidates.retain(|namespace| {
            let ObjectMeta { name, deletion_timestamp, .. } = &namespace.metadata;
            deletion_timestamp.is_none()
                && valid.namespaces.selects(namespace)
                && (!valid.with_tenant || with_tenant.contains(name))
                && (self.served_namespaces.is_empty()
                    || name.as_ref().is_some_and(|name| self.served_namespaces.contains(name)))
        });
        Ok((candidates, tenants))
    }

    fn history_key(&self, id: &str) -> Key {
        Key::new(&self.own_namespace, fit_name(format!("trust-history-{id}"), 253))
    }

    async fn load(&self, pass: &Pass, id: &str) -> Result<History, Failure> {
        let key = self.history_key(id);
        let Some(stored) = self.histories.get(pass, &key).await? else { return Ok(History::default()) };
        History::from_data(&stored.data.clone().unwrap_or_default()).map_err(|cause| {
            let message = format!("the history in ConfigMap {key} cannot be read: {cause}; restore it, or delete it to start afresh");
            Failure::blocked("HistoryUnreadable", message)
        })
    }

    async fn store(&self, pass: &Pass, id: &str, history: &History) -> Result<(), Failure> {
        if self.dry_run {
            return Ok(());
        }
        let Key { namespace, name } = self.history_key(id);
        let labels = Some(map([(HISTORY_LABEL, &targets::label_value(id))]));
        let metadata = ObjectMeta { namespace, name: Some(name), labels, ..ObjectMeta::default() };
        let stored = ConfigMap {
            metadata,
            data: Some(history.to_data().map_err(ApiError::from)?),
            ..ConfigMap::default()
        };
        match apply(pass, &self.histories, stored, Fit::Shared).await {
            Err(failure)
                if failure.message.ends_with(&format!("namespaces \"{}\" not found", self.own_namespace)) =>
            {
                Err(Failure::new(
                    Class::Fault,
                    "OwnNamespaceMissing",
                    format!("{failure}; check --own-namespace"),
                ))
            }
            applied => applied.map(drop),
        }
    }
}

async fn write_all<K: Copy>(
    pass: &Pass,
    holder: Holder,
    writer: Option<Writer<'_, K>>,
    namespaces: &[Arc<Namespace>],
) -> Vec<Written> {
    let Some(writer) = &writer else { return Vec::new() };
    let write = async |namespace: Arc<Namespace>| Written {
        holder,
        namespace: namespace.name_any(),
        result: writer.write(&namespace).await,
    };
    pass.concurrently(namespaces.iter().cloned().map(write)).await
}

/// A copy has no effect on a Tenant until `externalCaCertSecret` names it.
fn not_using(valid: &Valid, tenants: &[Arc<Tenant>], namespaces: &[Arc<Namespace>]) -> Vec<Key> {
    let has_secret = valid.layouts.iter().any(|(holder, _)| *holder == Holder::Secret);
    let with_copy: BTreeSet<_> =
        namespaces.iter().filter(|_| has_secret).map(|namespace| &namespace.metadata.name).collect();
    let uses_it = |tenant: &Tenant| {
        tenant.spec.external_ca_cert_secret.iter().any(|secret| secret.name == valid.target_name)
    };
    let idle =
        tenants.iter().filter(|tenant| with_copy.contains(&tenant.metadata.namespace) && !uses_it(tenant));
    idle.map(|tenant| Key::of(&tenant.metadata)).collect()
}
