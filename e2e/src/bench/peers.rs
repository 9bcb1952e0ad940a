//! How to start a replaced operator whose binary the user supplies.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::world::{SYSTEM_NAMESPACE, World};

#[derive(Clone, Copy)]
pub enum Peer {
    MinioOperator,
    TrustManager,
    Nimbus,
    ConfigPolicyController,
}

impl Peer {
    /// Opens up every limit that it has a flag for. Some have none.
    pub fn tuning(self) -> &'static [&'static str] {
        match self {
            Self::MinioOperator | Self::TrustManager | Self::Nimbus => &[],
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
            Self::MinioOperator => world.create_namespaces(&["minio-operator"]),
            Self::TrustManager => {
                world.add_schemaless_kind("trust.cert-manager.io/v1alpha1", "Bundle", "Cluster")
            }
            Self::Nimbus | Self::ConfigPolicyController => Ok(()),
        }
    }

    /// One for each of its processes.
    pub fn commands(self, world: &World, binary: &Path, kubeconfig: &Path) -> Result<Vec<Command>> {
        let (mut command, mut others) = (world.cluster.command(binary)?, Vec::new());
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
            Self::Nimbus => {
                // Its adapters lie beside it, and look only in the home folder.
                world.cluster.state.write(".kube/config", std::fs::read(kubeconfig)?)?;
                for adapter in ["nimbus-netpol", "nimbus-kubearmor"] {
                    others.push(world.cluster.command(binary.with_file_name(adapter))?);
                }
                &mut command
            }
            Self::ConfigPolicyController => {
                command.args(["controller", "--leader-elect=false"]).env("WATCH_NAMESPACE", SYSTEM_NAMESPACE)
            }
        };
        command.arg("--kubeconfig").arg(kubeconfig);
        Ok([command].into_iter().chain(others).collect())
    }
}
