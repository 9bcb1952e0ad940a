//! A cluster's folder: its settings, credentials, logs and volumes.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::node::{NODE_ADDRESS, NODE_NAME};
use crate::{
    certificates::{Authority, Pair},
    programs::Programs,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    /// etcd, the API server and the controller manager, as any user.
    ControlPlane,
    /// The same, in the namespaces that a node would have, as root.
    PrivateControlPlane,
    /// Also a node that runs pods, as root.
    WithNode,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub folder: PathBuf,
    pub mode: Mode,
    cache: PathBuf,
    pub api_port: u16,
    pub etcd_ports: [u16; 2],
}

impl State {
    pub(super) fn create(mode: Mode, cache: &Path) -> Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("ballast-").permissions(private).tempdir()?.keep();
        let state = Self {
            folder,
            mode,
            cache: cache.to_owned(),
            api_port: free_port()?,
            etcd_ports: [free_port()?, free_port()?],
        };
        fs::create_dir(state.path("log"))?;
        state.write("state.json", serde_json::to_string(&state)?)?;
        Ok(state)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join("state.json"))?)?)
    }

    pub fn programs(&self) -> Programs {
        Programs::at(self.cache.clone())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    pub fn log(&self, name: &str) -> PathBuf {
        self.path(&format!("log/{name}.log"))
    }

    /// Holds a daemon's process id.
    pub(super) fn id_file(&self, daemon: &str) -> PathBuf {
        self.path(&format!("{daemon}.pid"))
    }

    pub fn kubeconfig(&self, name: &str) -> PathBuf {
        self.path(&format!("{name}.conf"))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(&path, content)?;
        Ok(path)
    }

    pub(super) fn write_credentials(&self, authority: &Authority) -> Result<()> {
        let hosts = ["127.0.0.1", NODE_ADDRESS, "10.96.0.1", "kubernetes.default.svc"];
        self.write_pair("ca", &authority.pair)?;
        self.write_pair("server", &authority.issue("server", None, &hosts)?)?;
        self.write_pair("accounts", &authority.issue("service-accounts", None, &[])?)?;
        for (name, user, group) in [
            ("admin", "admin", Some("system:masters")),
            ("kube-controller-manager", "system:kube-controller-manager", None),
            ("kube-scheduler", "system:kube-scheduler", None),
            ("kube-proxy", "system:kube-proxy", None),
            ("kubelet", &format!("system:node:{NODE_NAME}"), Some("system:nodes")),
        ] {
            self.write_kubeconfig(authority, name, user, group, "default")?;
        }
        Ok(())
    }

    pub(super) fn write_kubeconfig(
        &self,
        authority: &Authority,
        name: &str,
        user: &str,
        group: Option<&str>,
        namespace: &str,
    ) -> Result<PathBuf> {
        let (certificate, key) = self.write_pair(name, &authority.issue(user, group, &[])?)?;
        let user = json!({"client-certificate": certificate, "client-key": key});
        self.write(&format!("{name}.conf"), self.kubeconfig_text(self.api_port, namespace, user))
    }

    pub fn kubeconfig_text(&self, port: u16, namespace: &str, user: Value) -> String {
        let server = format!("https://127.0.0.1:{port}");
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "embedded",
            "contexts": [{"name": "embedded", "context": {"cluster": "embedded", "user": "user", "namespace": namespace}}],
            "clusters": [{"name": "embedded", "cluster": {"server": server, "certificate-authority": self.path("pki/ca.crt")}}],
            "users": [{"name": "user", "user": user}],
        });
        config.to_string()
    }

    fn write_pair(&self, name: &str, pair: &Pair) -> Result<(PathBuf, PathBuf)> {
        Ok((
            self.write(&format!("pki/{name}.crt"), &pair.certificate)?,
            self.write(&format!("pki/{name}.key"), &pair.key)?,
        ))
    }
}

/// Below the ephemeral range, so that no outgoing connection takes the port before its daemon.
fn free_port() -> Result<u16> {
    let mut candidates = std::iter::repeat_with(|| fastrand::u16(10_000..32_000)).take(100);
    candidates
        .find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .context("found no free port")
}
