//! One pass over one bundle: observe, plan, apply, report.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use common::{
    api::{ApiError, Key, Kind, Permission, Verb},
    cache::{Cache, Caches, ReadError, Watch},
    objects::{
        Fit, apply,
        metadata::map,
        namespaces,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::{LONGEST_NAME, fit_name},
    },
    process::Runtime,
    reconcile::{Class, Failure, Pass},
};
use k8s_openapi::{
    api::core::v1::{ConfigMap, Namespace, Secret},
    jiff::Timestamp,
};
use kube::{ResourceExt, core::ObjectMeta};
use parking_lot::Mutex;

use crate::{
    api::Layout,
    history::History,
    report::{Report, Written},
    sources::{Holder, Sources},
    targets::{self, Content, Copy, Writer},
    tenants::{self, Tenant},
    validate::Valid,
};

pub const HISTORY_LABEL: &str = "trust.ballast.dev/history-of";

pub struct Syncer {
    sources: Sources,
    histories: Cache<ConfigMap>,
    secrets: Caches<String, Secret>,
    config_maps: Caches<String, ConfigMap>,
    namespaces: Caches<(), Namespace>,
    tenants: Caches<(), Tenant>,
    own_namespace: String,
    served_namespaces: Vec<String>,
    /// By bundle: the UIDs of its copies.
    known_copies: Mutex<HashMap<String, Arc<HashSet<String>>>>,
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
            known_copies: Mutex::default(),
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
        let (namespaces, tenants) = self.choose_namespaces(pass, valid, setting).await?;
        // Nothing is waited for between this and the store, or a history deleted meanwhile would come back.
        let (history, begun) = self.load(pass, &valid.id).await?;
        report.wanted_copies = namespaces.len() * valid.layouts.len();
        report.history = history.advance(&report.readings, &valid.rules, pass.now());
        if let Some(change) = report.history.next_change(&valid.rules, pass.now()) {
            pass.again_after(change.duration_since(pass.now()).unsigned_abs());
        }
        let bundle = report.history.bundle(&valid.rules, pass.now());
        let current_targets: BTreeSet<_> =
            valid.layouts.iter().map(|(holder, _)| (*holder, valid.target_name.clone())).collect();
        report.history.targets().extend(current_targets.iter().cloned());
        // First, so that no crash can hand out a certificate, or drop one, and then forget it.
        if bundle.is_ok() || begun.is_some() {
            self.store(pass, &valid.id, &report.history).await?;
        }
        report.bundle = match bundle {
            Err(_) if report.failures().next().is_some() => return Ok(()),
            bundle => bundle?,
        };

        // A copy that is older than the history may hold what the history never saw.
        let unknown_before =
            if report.history.has_been_whole() { Timestamp::MIN } else { begun.unwrap_or(Timestamp::MAX) };
        let copier = Copier {
            pass,
            valid,
            namespaces: &namespaces,
            adopt_unless: valid.adopt.then_some(&setting.other_bundles),
            in_doubt_before: report.history.is_in_doubt(&report.readings).then_some(unknown_before),
            known: self.known_copies.lock().get(&valid.id).cloned().unwrap_or_default(),
            dry_run: self.dry_run,
        };
        for (holder, layout) in &valid.layouts {
            match holder {
                Holder::Secret => copier.copy(*holder, &self.secrets, layout, report).await?,
                Holder::ConfigMap => copier.copy(*holder, &self.config_maps, layout, report).await?,
            }
        }
        let uids = report.copies.iter().filter_map(|copy| copy.uid.clone()).collect();
        self.known_copies.lock().insert(valid.id.clone(), Arc::new(uids));
        report.tenants_not_using_it = not_using(valid, &tenants, &namespaces);

        if valid.deletes && !self.dry_run {
            let copies = report.copies.iter().map(|Written { holder, namespace, result, .. }| {
                result
                    .as_ref()
                    .map(|_| ObjectId::new(&holder.kind(), Key::new(namespace, &valid.target_name)))
            });
            if let Ok(wanted) = Wanted::from_plan(copies)
                && !self.prune(pass, &valid.id, &mut report.history, &wanted).await?
                && *report.history.targets() != current_targets
            {
                *report.history.targets() = current_targets;
                self.store(pass, &valid.id, &report.history).await?;
            }
        }
        Ok(())
    }

    /// Deletes every copy of a bundle that is being deleted, then its history.
    pub async fn remove(&self, pass: &Pass, id: &str, nothing: &Wanted) -> Result<(), Failure> {
        self.prune(pass, id, &mut self.load(pass, id).await?.0, nothing).await?;
        let history = self.histories.get(pass, &self.history_key(id)).await?;
        let deletion = history
            .and_then(|history| Deletion::of(self.histories.kind(), &history.metadata, Consent::Marked));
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

    pub fn forget(&self, id: &str) {
        self.known_copies.lock().remove(id);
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
            None if valid.makes_secrets() => {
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
        if valid.by_label {
            pass.note_chosen_among(&candidates);
        }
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
        Key::new(&self.own_namespace, fit_name(format!("trust-history-{id}"), LONGEST_NAME))
    }

    /// Also returns when the history began, if it has.
    async fn load(&self, pass: &Pass, id: &str) -> Result<(History, Option<Timestamp>), Failure> {
        let key = self.history_key(id);
        // A late cache may still show that of a namesake which has just been cleaned up.
        let stored =
            self.histories.get(pass, &key).await?.filter(|stored| !pass.has_deleted(&stored.metadata));
        let Some(stored) = stored else {
            return Ok((History::default(), None));
        };
        let begun = stored.creation_timestamp().map(|created| created.0);
        History::from_data(&stored.data.clone().unwrap_or_default()).map(|history| (history, begun)).map_err(|cause| {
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

/// Writes the copies of one pass.
struct Copier<'a> {
    pass: &'a Pass,
    valid: &'a Valid,
    namespaces: &'a [Arc<Namespace>],
    adopt_unless: Option<&'a [String]>,
    in_doubt_before: Option<Timestamp>,
    known: Arc<HashSet<String>>,
    dry_run: bool,
}

impl Copier<'_> {
    async fn copy<K: Copy>(
        &self,
        holder: Holder,
        caches: &Caches<String, K>,
        layout: &Layout,
        report: &mut Report,
    ) -> Result<(), Failure> {
        let Self { pass, valid, adopt_unless, in_doubt_before, dry_run, .. } = *self;
        let writer = Writer {
            pass,
            content: Content::new(valid, layout, &report.bundle)?,
            cache: targets::cache(pass, caches, &valid.target_name),
            sources: report.readings.iter().filter_map(|reading| reading.object.as_deref()).collect(),
            known: &self.known,
            adopt_unless,
            in_doubt_before,
            dry_run,
        };
        let write = async |namespace: Arc<Namespace>| {
            let written = writer.write(&namespace).await;
            let uid = written.as_ref().ok().and_then(|(_, uid)| uid.clone());
            Written {
                holder,
                namespace: namespace.name_any(),
                result: written.map(|(outcome, _)| outcome),
                uid,
            }
        };
        report.copies.extend(pass.concurrently(self.namespaces.iter().cloned().map(write)).await);
        if !valid.deletes {
            report.left_behind.extend(
                writer.left_behind(&self.namespaces.iter().map(|chosen| chosen.name_any()).collect()).await?,
            );
        }
        Ok(())
    }
}

/// A copy has no effect on a Tenant until `externalCaCertSecret` names it.
fn not_using(valid: &Valid, tenants: &[Arc<Tenant>], namespaces: &[Arc<Namespace>]) -> Vec<Key> {
    let with_copy: BTreeSet<_> = namespaces
        .iter()
        .filter(|_| valid.makes_secrets())
        .map(|namespace| &namespace.metadata.name)
        .collect();
    let uses_it = |tenant: &Tenant| {
        tenant.spec.external_ca_cert_secret.iter().any(|secret| secret.name == valid.target_name)
    };
    let idle =
        tenants.iter().filter(|tenant| with_copy.contains(&tenant.metadata.namespace) && !uses_it(tenant));
    idle.map(|tenant| Key::of(&tenant.metadata)).collect()
}
