//! MinIO's own client, `mc`, which verifies the server against the CAs that it is given.

use std::{path::PathBuf, process::Command};

use anyhow::Result;

use serde_json::Value;

use crate::{cluster::Cluster, user::secret_text, workspace::output};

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

    /// Bypasses the Service, for one pod of the tenant `default/main`.
    pub fn at_server(&self, pod: &str) -> Self {
        let url = self.url.replace(
            "@minio.default.svc.cluster.local",
            &format!("@{pod}.main-hl.default.svc.cluster.local:9000"),
        );
        Self { cluster: self.cluster, url, trusted: self.trusted.clone() }
    }

    /// Knows nothing but what an AccessKey's Secret holds.
    pub fn from_secret(cluster: &'a Cluster, secret: &Value) -> Result<Self> {
        let value = |key| secret_text(secret, key);
        let login = format!("://{}:{}@", value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"));
        let url = value("AWS_ENDPOINT_URL").replace("://", &login);
        Ok(Self { url, ..Self::new(cluster, "", ("", ""), &value("ca.crt"))? })
    }

    /// False if MinIO refuses the credentials or the request.
    pub fn is_allowed(&self, arguments: &[&str]) -> Result<bool> {
        const REFUSALS: [&str; 5] = [
            "Access Denied",
            "Insufficient permissions",
            "does not exist in our records",
            "signature we calculated",
            "account is disabled",
        ];
        match self.run(arguments) {
            Err(error) if REFUSALS.iter().any(|words| error.to_string().contains(words)) => Ok(false),
            ran => ran.map(|_| true),
        }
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
