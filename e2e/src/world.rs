//! A fresh cluster, its administrator, and the controllers that run against it.

use std::{collections::BTreeMap, ops::Deref, process::Command};

use anyhow::{Context, Result, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use kube::core::{ApiResource, GroupVersionKind};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::{
    audit::{self, Request},
    cluster::{Cluster, Mode},
    controller::Controller,
    user::{User, condition, items, secret_text, text},
    wait::eventually,
    workspace::{self, output},
};

pub const TENANTS: &str = "tenant-controller";
pub const TRUST: &str = "cert-manager-sync";
pub const POLICIES: &str = "policy-controller";
pub const BINARIES: [&str; 3] = [TENANTS, TRUST, POLICIES];

/// Where the shipped service accounts live.
pub const SYSTEM_NAMESPACE: &str = "ballast-system";

/// Scenarios put this in every secret value. It must appear in no log, status or Event.
pub const SECRET_MARKER: &str = "s3cr3t-marker";

pub struct World {
    controllers: Vec<Controller>,
    /// The logs of controllers that have ended.
    past_logs: String,
    user: User,
    pub cluster: Cluster,
}

/// Most steps are the administrator's.
impl Deref for World {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}

impl World {
    /// A cluster with nothing of Ballast in it.
    pub fn new(mode: Mode) -> Result<Self> {
        let cluster = Cluster::start(mode)?;
        Ok(Self {
            controllers: Vec::new(),
            past_logs: String::new(),
            user: User::new(&cluster.kubeconfig())?,
            cluster,
        })
    }

    /// Installs the CRDs that the binary prints, and the RBAC that is shipped for it.
    pub fn install(&self, binary: &str) -> Result<()> {
        self.install_crds(binary)?;
        self.create_namespaces(&[SYSTEM_NAMESPACE])?;
        self.apply(&workspace::read(&format!("deploy/{binary}/rbac.yaml"))?)
    }

    pub fn install_crds(&self, binary: &str) -> Result<()> {
        self.apply(&output(Command::new(workspace::binary(binary)?).arg("crds"))?)?;
        for crd in self.list("CustomResourceDefinition", None)? {
            self.resource(text(&crd["spec"]["names"]["kind"]))?;
        }
        Ok(())
    }

    /// Serves a third party's kind, with a status and no schema.
    pub fn add_schemaless_kind(&self, api_version: &str, kind: &str, scope: &str) -> Result<()> {
        let (group, version) = api_version.split_once('/').context("no group")?;
        let plural = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind)).plural;
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = json!({"name": version, "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema});
        self.apply_all([&json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]},
        })])?;
        self.resource(kind).map(drop)
    }

    /// The binary, with the identity that is shipped for it.
    pub fn command(&self, binary: &str) -> Result<Command> {
        let mut command = self.cluster.command(workspace::binary(binary)?)?;
        let kubeconfig = self.cluster.state.kubeconfig(binary);
        if !kubeconfig.exists() {
            self.cluster.kubeconfig_of(SYSTEM_NAMESPACE, binary)?;
        }
        // It has a fixed port, and a certificate that most scenarios would only have to count.
        command.env("KUBECONFIG", kubeconfig).env("OPERATOR_STS_ENABLED", "off");
        Ok(command)
    }

    /// A replica that the caller looks after. It returns once that serves its probes.
    pub fn spawn(&self, binary: &'static str, flags: &[&str]) -> Result<Controller> {
        let flags = flags.iter().map(ToString::to_string).collect();
        let mut controller = Controller::launch(&self.cluster, binary, self.command(binary)?, flags)?;
        eventually(|| controller.process.ensure_running().and_then(|()| controller.address().map(drop)))?;
        Ok(controller)
    }

    /// Installs the binary and starts it.
    pub fn run(&mut self, binary: &'static str, flags: &[&str]) -> Result<()> {
        self.install(binary)?;
        self.start(binary, flags)
    }

    /// Starts the binary, and waits until it has dealt with what is there.
    pub fn start(&mut self, binary: &'static str, flags: &[&str]) -> Result<()> {
        self.controllers.push(self.spawn(binary, flags)?);
        self.settle()
    }

    /// Includes a replica in the final checks.
    pub fn look_after(&mut self, controller: Controller) {
        self.controllers.push(controller);
    }

    /// Stops it as Kubernetes would, and returns its flags.
    pub fn stop(&mut self, binary: &str) -> Result<Vec<String>> {
        let index = self.controllers.iter().position(|controller| controller.binary == binary);
        let mut controller = self.controllers.remove(index.context("it is not running")?);
        controller.process.signal(Signal::SIGTERM)?;
        let status = controller.process.wait_exit()?;
        self.past_logs += &controller.process.output();
        ensure!(status.success(), "{binary} ended with {status}");
        Ok(controller.flags)
    }

    pub fn controller(&self, binary: &str) -> Result<&Controller> {
        self.controllers.iter().find(|controller| controller.binary == binary).context("it is not running")
    }

    /// Waits until every controller is idle.
    pub fn settle(&mut self) -> Result<()> {
        self.controllers.iter_mut().try_for_each(|controller| controller.settle(&self.cluster))
    }

    pub fn writes(&self, binary: &str) -> Result<Vec<Request>> {
        Ok(audit::requests_of(&self.cluster, binary)?.into_iter().filter(Request::is_write).collect())
    }

    /// How often the binary has made each kind of write, such as `patch tenants/status`.
    pub fn count_writes(&self, binary: &str) -> Result<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        self.writes(binary)?.iter().for_each(|write| *counts.entry(write.to_string()).or_default() += 1);
        Ok(counts)
    }

    pub fn logs(&self) -> String {
        self.controllers
            .iter()
            .fold(self.past_logs.clone(), |logs, controller| logs + &controller.process.output())
    }

    pub fn ensure_never_logged(&self, level: &str) -> Result<()> {
        let (logs, marker) = (self.logs(), format!(r#""level":"{level}""#));
        let found: Vec<_> = logs.lines().filter(|line| line.contains(&marker)).collect();
        ensure!(found.is_empty(), "the log holds {level}:\n{}", found.join("\n"));
        Ok(())
    }

    /// What must hold at the end of every scenario.
    pub fn check_promises(&mut self) -> Result<()> {
        self.settle()?;
        // A fresh process passes over every object, with nothing remembered to lean on.
        for binary in self.controllers.iter().map(|controller| controller.binary).collect::<Vec<_>>() {
            let flags = self.stop(binary)?;
            let before = self.writes(binary)?.len();
            self.start(binary, &flags.iter().map(String::as_str).collect::<Vec<_>>())?;
            let extra: Vec<_> = self
                .writes(binary)?
                .split_off(before)
                .iter()
                .map(|w| format!("{} {}", w.verb, w.uri))
                .collect();
            ensure!(extra.is_empty(), "one more pass of {binary} wrote: {extra:#?}");
        }
        self.ensure_never_logged("ERROR")?;
        self.check_what_users_see()
    }

    fn check_what_users_see(&self) -> Result<()> {
        let mut seen = self.logs() + &serde_json::to_string(&self.list("Event", None)?)?;
        for controller in &self.controllers {
            seen += &controller.metrics(&self.cluster)?.0;
        }
        for crd in self.list("CustomResourceDefinition", None)? {
            for object in self.list(text(&crd["spec"]["names"]["kind"]), None)? {
                let holds = |type_| condition(&object, type_)["status"] == "True";
                let runs_ahead =
                    |c: &Value| c["observedGeneration"].as_i64() > object["metadata"]["generation"].as_i64();
                let unsound = holds("Ready") && holds("Stalled")
                    || items(&object["status"]["conditions"]).iter().any(runs_ahead);
                ensure!(!unsound, "these conditions contradict themselves: {object:#}");
                seen += &object["status"].to_string();
            }
        }
        ensure_no_secret_in(&seen, &self.list("Secret", None)?)
    }
}

/// Looks for the marker and for private keys, as text and in base64, and for the keys that were generated.
pub fn ensure_no_secret_in<'a>(seen: &str, secrets: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    let generated = secrets.into_iter().map(|secret| secret_text(secret, "AWS_SECRET_ACCESS_KEY"));
    for secret in
        generated.filter(|key| !key.is_empty()).chain([SECRET_MARKER, "PRIVATE KEY"].map(str::to_owned))
    {
        // In base64 it may begin at any of three offsets, and only whole groups look alike.
        let encoded = (0..3)
            .filter_map(|skip| secret.as_bytes().get(skip..))
            .map(|rest| STANDARD.encode(&rest[..rest.len() / 3 * 3]));
        for form in encoded.chain([secret.clone()]).filter(|form| form.len() >= 8) {
            ensure!(!seen.contains(&form), "a secret value leaked, as {form}");
        }
    }
    Ok(())
}
