use std::{fmt::Write, process::ExitCode};

use common::{
    api::Key,
    process::{self, ClusterFlags, Runtime},
};

use crate::{
    BINARY,
    api::Tenant,
    old_operator::{self, OldOperator},
    settings::Settings,
    tenant::{
        observe::Cluster,
        preview::{Preview, preview},
    },
};

pub async fn plan(flags: &ClusterFlags, mut settings: Settings) -> anyhow::Result<ExitCode> {
    let mut runtime = Runtime::connect(BINARY, flags).await?;
    settings.adapt_to(&runtime.server_version().await?);
    let (cluster, old_operator) =
        (Cluster::watch(&mut runtime, true), OldOperator::watch(&mut runtime, &settings, &[]));
    let tenants = runtime.served::<Tenant>();
    let new_pass = runtime.one_pass().await?;

    let mut text = String::new();
    for lease in
        old_operator.leases(&new_pass()).await?.iter().filter(|lease| old_operator::holder(lease).is_some())
    {
        writeln!(
            text,
            "The MinIO Operator holds the Lease {}. Nothing below happens until it stops.\n",
            Key::of(&lease.metadata)
        )?;
    }
    let tenants = tenants.all(&new_pass()).await?;
    for tenant in &tenants {
        writeln!(text, "Tenant {}", Key::of(&tenant.metadata))?;
        match preview(&new_pass(), &cluster, &settings, tenant).await {
            Err(failure) => writeln!(text, "  restart: none\n  blocked: {failure}")?,
            Ok(Preview { changes, restart, warnings }) => {
                writeln!(text, "  restart: {restart}")?;
                changes.iter().try_for_each(|change| writeln!(text, "  change:  {change}"))?;
                warnings.iter().try_for_each(|warning| writeln!(text, "  warning: {warning}"))?;
            }
        }
    }
    if tenants.is_empty() {
        text += "There is no Tenant.\n";
    }
    Ok(process::offline(Ok(text)))
}
