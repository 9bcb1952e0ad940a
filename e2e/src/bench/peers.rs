//! How to start a replaced operator whose binary the user supplies.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::world::{SYSTEM_NAMESPACE, World};

#[derive(Clone, Copy)]
pub enum Peer {
    MinioOperator,
    TrustManager,
    ConfigPolicyController,
}

impl Peer {
    /// Opens up every limit that it has a flag for. Some have none.
    pub fn tuning(self) -> &'static [&'static str] {
        match self {
            Self::MinioOperator | Self::TrustManager => &[],
            Self::ConfigPolicyController => &[
                "--evaluation-concurrency=32",
                "--client-max-qps=10000",
                "--client-burst=10000",
                "--evaluation-backoff=0",
            ],
        }
    }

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
            Self::ConfigPolicyController => Ok(()),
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
            Self::ConfigPolicyController => {
                command.args(["controller", "--leader-elect=false"]).env("WATCH_NAMESPACE", SYSTEM_NAMESPACE)
            }
        };
        command.arg("--kubeconfig").arg(kubeconfig);
        Ok(command)
    }
}
