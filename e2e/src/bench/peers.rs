//! How to start a replaced operator whose binary the user supplies. Neither has a flag for its
//! rate limits or its workers, so there is no tuned variant.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::world::World;

#[derive(Clone, Copy)]
pub enum Peer {
    MinioOperator,
    TrustManager,
}

impl Peer {
    /// Installs what it needs beyond our CRDs.
    pub fn install(self, world: &World) -> Result<()> {
        match self {
            Self::MinioOperator => {
                world.create_namespaces(&["minio-operator"])?;
                world.add_schemaless_kind("sts.min.io/v1beta1", "PolicyBinding", "Namespaced")
            }
            Self::TrustManager => {
                world.add_schemaless_kind("trust.cert-manager.io/v1alpha1", "Bundle", "Cluster")
            }
        }
    }

    pub fn command(self, world: &World, binary: &Path, kubeconfig: &Path) -> Result<Command> {
        let mut command = world.cluster.command(binary)?;
        match self {
            // STS is no part of the workload, and waits for a certificate.
            Self::MinioOperator => {
                command.arg("controller").env("HOSTNAME", "peer").env("OPERATOR_STS_ENABLED", "off")
            }
            Self::TrustManager => {
                let pair = world.cluster.authority.issue("webhook", None, &[])?;
                world.cluster.state.write("webhook/tls.crt", pair.certificate)?;
                world.cluster.state.write("webhook/tls.key", pair.key)?;
                command.args([
                    "--leader-elect=false",
                    "--trust-namespace=default",
                    "--webhook-certificate-dir=webhook",
                ])
            }
        };
        command.arg("--kubeconfig").arg(kubeconfig);
        Ok(command)
    }
}
