mod plan;
mod render;

use std::{process::ExitCode, sync::Arc};

use common::{
    api::{Key, Kind, Permission, Verb},
    process::{RunFlags, Runtime},
};

pub use self::{plan::plan, render::render};
use crate::{
    BINARY,
    api::Tenant,
    contents::{self, ContentFlags},
    old_operator::OldOperator,
    sessions::Sessions,
    settings::Settings,
    sts::{self, StsFlags},
    tenant::{Tenants, observe::Cluster},
};

pub async fn run(
    flags: &RunFlags,
    mut settings: Settings,
    content_flags: &ContentFlags,
    sts_flags: &StsFlags,
) -> anyhow::Result<ExitCode> {
    let mut runtime = Runtime::connect(BINARY, &flags.cluster).await?;
    settings.adapt_to(&runtime.server_version().await?);

    runtime.require_where_served(
        Permission::on(&Kind::of::<Tenant>()).subresource("finalizers"),
        &[Verb::Update],
    );
    // An instance that is confined to namespaces may do without automatic certificates.
    if runtime.namespaces().is_empty() {
        let certificates = |plural| Permission::on_resource("certificates.k8s.io", plural);
        runtime.require(
            certificates("certificatesigningrequests"),
            &[Verb::List, Verb::Watch, Verb::Create, Verb::Delete],
        );
        runtime.require(certificates("certificatesigningrequests").subresource("approval"), &[Verb::Patch]);
        runtime.require(certificates("signers").named(settings.signer()), &[Verb::Approve]);
    }
    let old_operator = OldOperator::watch(&mut runtime, &settings, &[Verb::Patch]);
    runtime.keep_running("OperatorLease", &Key::cluster("minio-operator"), old_operator.clone());
    let cluster = Cluster::watch(&mut runtime, false);
    let sessions = Arc::new(Sessions::new(&mut runtime, &cluster, &settings));
    contents::register(&mut runtime, content_flags, &sessions);
    sts::register(&mut runtime, sts_flags, flags, &settings, &sessions, content_flags.poll_interval())?;
    let (reconciler, tenants) =
        (Tenants::new(&mut runtime, cluster, settings, old_operator)?, runtime.served());
    runtime.drive(tenants, reconciler);
    runtime.run(flags).await?;
    Ok(ExitCode::SUCCESS)
}
