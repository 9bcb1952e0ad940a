//! The controller.

use std::{process::ExitCode, sync::Arc};

use anyhow::ensure;
use clap::Args;
use common::{
    api::{Key, Kind, Permission, Verb},
    cache::{Cache, Watch},
    objects::{
        metadata::annotation,
        prune::Wanted,
        text::{shorten, some_of},
    },
    process::{ObjectMetrics, RunFlags, Runtime},
    reconcile::{Event, Failure, Notice, Pass, Progress, Reconciler, Task},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{ResourceExt, core::ObjectMeta};
use tracing::info;

use crate::{
    BINARY,
    api::{BundleStatus, CertificateStatus, DROP, DeletionPolicy, FailedCopy, RetainedStatus, TrustBundle},
    flags::BundleFlags,
    metrics,
    report::Report,
    sources::{Holder, Origin, Pick},
    sync::{Setting, Syncer},
    targets::label_value,
    tenants::Tenant,
    validate::{Valid, validate},
};

/// The most entries in any list of a status.
const MOST_LISTED: usize = 50;
const WARNING: &str = "Warning";

#[derive(Args, Debug)]
pub struct Run {
    #[command(flatten)]
    pub process: RunFlags,

    #[command(flatten)]
    bundle: BundleFlags,

    /// Serve TrustBundles, and no bundle from flags
    #[arg(long, env = "BALLAST_ONLY_TRUST_BUNDLES", conflicts_with = "BundleFlags")]
    only_trust_bundles: bool,
}

impl Run {
    pub async fn run(&self) -> anyhow::Result<ExitCode> {
        let Some(valid) = super::validated(&self.bundle) else { return Ok(super::USAGE.into()) };
        let mut runtime = Runtime::connect(BINARY, &self.process.cluster).await?;

        let resources = self.only_trust_bundles || runtime.serves(Kind::of::<TrustBundle>()).await?;
        let from_flags = !self.only_trust_bundles
            && (self.bundle.is_explicit() || runtime.serves(Kind::of::<Tenant>()).await?);
        ensure!(
            resources || from_flags,
            "the cluster serves neither tenants.minio.min.io nor TrustBundle; run `tenant-controller crds | kubectl apply -f -` \
             or `cert-manager-sync crds | kubectl apply -f -`, or pass --target-namespace"
        );

        let (syncer, gauges) =
            (Arc::new(Syncer::new(&mut runtime, false)), runtime.object_metrics(&metrics::ALL)?);
        if resources {
            for holder in [Holder::Secret, Holder::ConfigMap] {
                runtime.require_where_served(
                    Permission::on(&holder.kind()),
                    &[Verb::List, Verb::Watch, Verb::Create, Verb::Patch],
                );
            }
            let all = runtime.cache(Watch::all().trimming(|bundle: &mut TrustBundle| {
                *bundle = TrustBundle::new(&bundle.name_any(), Default::default());
            }));
            let served = runtime.served();
            runtime.drive(served, TrustBundles { syncer: syncer.clone(), gauges: gauges.clone(), all });
        }
        if from_flags {
            let (tenants, key) = (super::prepare(&mut runtime, &valid, true), Key::cluster(&valid.id));
            runtime.keep_running("FlagBundle", &key, FromFlags { syncer, gauges, valid, tenants });
        }
        runtime.run(&self.process).await?;
        Ok(ExitCode::SUCCESS)
    }
}

struct TrustBundles {
    syncer: Arc<Syncer>,
    gauges: ObjectMetrics,
    /// Only their names, of every shard.
    all: Cache<TrustBundle>,
}

impl Reconciler for TrustBundles {
    type Object = TrustBundle;
    type Status = BundleStatus;

    const FINALIZER: Option<&'static str> = Some("trust.ballast.dev/delete-copies");

    async fn reconcile(
        &self,
        pass: &Pass,
        bundle: &TrustBundle,
        status: &mut BundleStatus,
    ) -> Result<Progress, Failure> {
        let valid = validate(
            &bundle.name_any(),
            &bundle.spec,
            annotation(&bundle.metadata, DROP).unwrap_or_default(),
        )?;
        let mut setting = Setting::default();
        if valid.adopt {
            setting.other_bundles =
                self.all.all(pass).await?.iter().map(|other| label_value(&other.name_any())).collect();
        }
        let report = self.syncer.sync(pass, &valid, &setting).await;
        describe(&report, &valid, status);
        let warnings = report.warnings(pass.now());
        let notice = (!warnings.is_empty()).then(|| Notice::new(WARNING, "SeeMessage", warnings.join("; ")));
        status.standard.set_notices(&[WARNING], notice.as_slice(), pass.now());
        self.gauges.set(Key::of(&bundle.metadata), metrics::samples(&valid.id, &report));
        report.outcome()
    }

    fn needs_clean_up(&self, bundle: &TrustBundle) -> bool {
        bundle.spec.deletion_policy == DeletionPolicy::Delete
    }

    async fn clean_up(
        &self,
        pass: &Pass,
        bundle: &TrustBundle,
        _: &mut BundleStatus,
    ) -> Result<Progress, Failure> {
        if let Some(nothing) = Wanted::after_deletion(&bundle.metadata) {
            self.syncer.remove(pass, &bundle.name_any(), &nothing).await?;
        }
        Ok(Progress::Ready(String::new()))
    }

    fn forget(&self, key: &Key) {
        self.gauges.forget(key);
        self.syncer.forget(&key.name);
    }
}

fn describe(report: &Report, valid: &Valid, status: &mut BundleStatus) {
    let brief = |text: &str| shorten(text, 512).into_owned();
    let mut certificates: Vec<_> = report.bundle.certificates().collect();
    certificates.sort_by_key(|certificate| certificate.not_after);
    status.certificate_count = certificates.len();
    status.certificates = (certificates.iter().take(MOST_LISTED))
        .map(|c| CertificateStatus {
            sha256: c.sha256.clone(),
            subject: brief(&c.subject),
            not_after: Time(c.not_after),
        })
        .collect();
    status.retained = (report.history.retained(&valid.rules).take(MOST_LISTED))
        .map(|(c, reason, until)| RetainedStatus {
            sha256: c.sha256.clone(),
            subject: brief(&c.subject),
            reason,
            until: Time(until),
        })
        .collect();
    (status.current_copies, status.stale_copies) = (report.current_copies(), report.stale_copies());
    status.failed_namespaces = (report.copies.iter())
        .filter_map(|copy| {
            Some(FailedCopy {
                namespace: copy.namespace.clone(),
                message: brief(&copy.result.as_ref().err()?.message),
            })
        })
        .take(MOST_LISTED)
        .collect();
    status.tenants_not_using_it =
        report.tenants_not_using_it.iter().take(MOST_LISTED).map(ToString::to_string).collect();
}

/// The bundle of the flags has no status, so it speaks through the log, Events and metrics.
struct FromFlags {
    syncer: Arc<Syncer>,
    gauges: ObjectMetrics,
    valid: Valid,
    tenants: Option<Cache<Tenant>>,
}

impl Task for FromFlags {
    /// What the last pass had to say.
    type Memory = Vec<String>;

    async fn run(&self, pass: &Pass, key: &Key, said: &mut Vec<String>) -> Result<(), Failure> {
        let setting = Setting { tenants: self.tenants.as_ref(), ..Setting::default() };
        let report = self.syncer.sync(pass, &self.valid, &setting).await;
        self.gauges.set(key.clone(), metrics::samples(&self.valid.id, &report));
        let outcome = report.outcome();

        let mut lines = report.warnings(pass.now());
        if !report.tenants_not_using_it.is_empty() {
            let (name, tenants) = (&self.valid.target_name, some_of(&report.tenants_not_using_it, 10));
            lines.push(format!(
                "{name} has no effect on these Tenants until spec.externalCaCertSecret names it: {tenants}"
            ));
        }
        if let Ok(Progress::Ready(message) | Progress::Underway { message, .. }) = &outcome {
            lines.push(message.clone());
        }
        lines.iter().filter(|line| !said.contains(line)).for_each(|line| info!("{line}"));

        // An Event needs an object to be about, and a source that is named and exists is one.
        for reading in report.readings.iter().filter(|reading| reading.object.is_some()) {
            let Err(failure) = &reading.result else { continue };
            let source = self.valid.sources.iter().find(|source| source.origin.to_string() == reading.source);
            if let Some(Origin::Objects { holder, namespace, pick: Pick::Name(name), .. }) =
                source.map(|source| &source.origin)
                && !said.contains(&failure.message)
            {
                let about = ObjectMeta {
                    namespace: Some(namespace.clone()),
                    name: Some(name.clone()),
                    ..ObjectMeta::default()
                };
                Event::of(failure).publish(pass, &holder.kind(), &about).await;
            }
            lines.push(failure.message.clone());
        }
        *said = lines;
        outcome.map(drop)
    }
}
