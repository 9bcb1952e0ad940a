//! MinIO's own client, `mc`, which verifies the server against the CAs that it is given.

use std::{path::PathBuf, process::Command};

use anyhow::Result;

use crate::{cluster::Cluster, workspace::output};

pub struct S3<'a> {
    cluster: &'a Cluster,
    url: String,
    trusted: PathBuf,
}

impl<'a> S3<'a> {
    /// Talks to the tenant in `namespace`, as the alias `tenant`, and trusts nothing but `ca`.
    pub fn new(
        cluster: &'a Cluster,
        namespace: &str,
        (user, password): (&str, &str),
        ca: &str,
    ) -> Result<Self> {
        let scheme = if ca.is_empty() { "http" } else { "https" };
        let url = format!("{scheme}://{user}:{password}@minio.{namespace}.svc.cluster.local");
        Ok(Self { cluster, url, trusted: cluster.state.write(&format!("mc/{}.crt", fastrand::u64(..)), ca)? })
    }

    pub fn command(&self, arguments: &[&str]) -> Result<Command> {
        let mut mc = self.cluster.command(self.cluster.state.programs().find("mc")?)?;
        mc.env("MC_HOST_tenant", &self.url).env("MC_UPDATE", "off").env("MINIO_UPDATE", "off");
        mc.env("SSL_CERT_FILE", &self.trusted).env("SSL_CERT_DIR", "/nonexistent");
        mc.args(["--config-dir=mc", "--quiet", "--no-color"]).args(arguments);
        Ok(mc)
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        output(&mut self.command(arguments)?)
    }

    /// Stores an object in a bucket, which is made if need be.
    pub fn put(&self, bucket: &str, name: &str, content: &str) -> Result<()> {
        self.run(&["mb", "--ignore-existing", &format!("tenant/{bucket}")])?;
        let file = self.cluster.state.write(&format!("mc/upload-{name}"), content)?;
        self.run(&["cp", &file.to_string_lossy(), &format!("tenant/{bucket}/{name}")]).map(drop)
    }

    pub fn get(&self, bucket: &str, name: &str) -> Result<String> {
        self.run(&["cat", &format!("tenant/{bucket}/{name}")])
    }
}
