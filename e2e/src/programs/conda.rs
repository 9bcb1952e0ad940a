//! Kubernetes, etcd, CoreDNS, MinIO and Prometheus: pinned builds from conda-forge.

use std::{env::consts, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use rattler_package_streaming::read::{extract_conda_via_streaming, extract_tar_bz2};
use ureq::tls::{RootCerts, TlsConfig};

pub struct Package {
    pub file: &'static str,
    sha256: &'static str,
}

pub const CONTROL_PLANE: [Package; 3] = [
    Package {
        file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
        sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    },
    Package {
        file: "kubernetes-server-1.34.3-h6950dcc_0.conda",
        sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    },
    Package {
        file: "kubernetes-client-1.34.3-h6950dcc_0.conda",
        sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
    },
];

pub const NODE: [Package; 4] = [
    Package {
        file: "kubernetes-node-1.34.3-h6950dcc_0.conda",
        sha256: "d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16",
    },
    Package {
        file: "coredns-1.8.4-ha8f183a_0.tar.bz2",
        sha256: "c08a38880c25d4e5ac2be81f308530d3be55a25b7ee6cbeea67552a449273c7e",
    },
    Package {
        file: "minio-server-2025.01.20.14.49.07-hbcca054_1.conda",
        sha256: "64ec235861580506d91aea596e7459afe2587322567246a35b247318606db43b",
    },
    Package {
        file: "minio-client-2025.08.13.08.35.41-hfc2019e_0.conda",
        sha256: "5dc8fdb7306c97d7243328350cc43b44a7f4e1c08b3d0bf22df18d3adb476c39",
    },
];

/// It has no `promtool`, and Debian's build has no discovery for Kubernetes.
pub const PROMETHEUS: Package = Package {
    file: "prometheus-2.34.0-ha8f183a_0.tar.bz2",
    sha256: "8fa3d0b91d722c2e98ce9f74f497f9e5a7134f60cd9454766a84bd887b948954",
};

/// The name under which the node holds the MinIO above.
pub const MINIO_IMAGE: &str = "minio/minio:RELEASE.2025-01-20T14-49-07Z";

impl Package {
    pub fn unpack(&self, into: &Path) -> Result<()> {
        ensure!(
            (consts::OS, consts::ARCH) == ("linux", "x86_64"),
            "the embedded cluster's programs are pinned for Linux on x86-64 only"
        );
        let channel =
            Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(into.to_owned()));
        let url = channel.platform_url(Subdir::Linux64).join(self.file)?;
        // The system's roots, so that it works behind a company's own CA.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let agent = ureq::Agent::config_builder().tls_config(tls.build()).build().new_agent();
        let body =
            agent.get(url.as_str()).call().with_context(|| format!("cannot download {url}"))?.into_body();

        let style = ProgressStyle::with_template("  {bar:40} {bytes}/{total_bytes}")?;
        let bar = ProgressBar::new(body.content_length().unwrap_or_default()).with_style(style);
        eprintln!("Fetching {}", self.file);
        let download = bar.wrap_read(body.into_reader());
        let unpacked = match self.file.ends_with(".conda") {
            true => extract_conda_via_streaming(download, into),
            false => extract_tar_bz2(download, into),
        };
        bar.finish_and_clear();
        let found = hex::encode(unpacked.with_context(|| format!("cannot unpack {url}"))?.sha256);
        ensure!(found == self.sha256, "{url} has the SHA-256 {found}, not the pinned {}", self.sha256);
        Ok(())
    }
}
