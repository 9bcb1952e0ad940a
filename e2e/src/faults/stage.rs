//! One story's cluster, with its controller behind the proxy, ready to be run again and again.

use std::{
    collections::HashSet,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    sync::Arc,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use nix::{sys::signal::Signal, unistd::Pid};
use serde_json::{Value, json};

use super::{
    injector::Injector,
    proxy::Proxy,
    snapshot::{Snapshot, name_of, path_of},
    stories::{Step, Story},
};
use crate::{
    controller::Controller,
    user::{User, items, text},
    wait::{Hopeless, eventually, until},
    world::{World, ensure_no_secret_in},
};

/// Cleared between runs, and not compared.
const LITTER: [&str; 2] = ["Event", "CertificateSigningRequest"];
/// Looking costs more than waiting for a burst of writes to end.
const LULL: Duration = Duration::from_millis(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

pub struct Stage<'a> {
    pub world: &'a World,
    pub story: &'a Story,
    pub injector: Arc<Injector>,
    _proxies: Vec<Proxy>,
    kubeconfig: PathBuf,
    controller: Option<Controller>,
    /// Of this run's processes that have ended.
    past_logs: String,
    /// Every status that this run has shown, and every Secret.
    statuses: HashSet<String>,
    secrets: HashSet<Value>,
    /// What was there before the story.
    scenery: HashSet<String>,
}

impl<'a> Stage<'a> {
    pub fn new(world: &'a World, story: &'a Story) -> Result<Self> {
        if !world.cluster.has_node() {
            // Its garbage collector would take up to a minute to hear of the story's CRDs.
            world.cluster.restart("kube-controller-manager")?;
        }
        let injector = Arc::default();
        let (proxy, kubeconfig) = Proxy::to_api_server(world, story.binary, &injector)?;
        let to_minio = story.minio.as_ref().map(|minio| Proxy::to_minio(world, minio.address, &injector));
        let mut stage = Self {
            world,
            story,
            _proxies: [proxy].into_iter().chain(to_minio.transpose()?).collect(),
            injector,
            kubeconfig,
            controller: None,
            past_logs: String::new(),
            statuses: HashSet::new(),
            secrets: HashSet::new(),
            scenery: HashSet::new(),
        };
        stage.scenery = stage.objects(story.kinds)?.iter().map(name_of).collect();
        Ok(stage)
    }

    /// Starts the controller unless it is running, as Kubernetes would after a kill.
    pub fn revive(&mut self) -> Result<()> {
        if let Some(controller) = &mut self.controller {
            match controller.process.exit_status()? {
                None => return Ok(()),
                Some(status) if status.signal() == Some(Signal::SIGKILL as i32) => self.kill(),
                Some(status) => bail!(Hopeless(format!("the controller ended with {status}"))),
            }
        }
        let mut command = self.world.command(self.story.binary)?;
        command.env("KUBECONFIG", &self.kubeconfig);
        // A successor would wait 15 s for the Lease of the killed.
        let mut flags = vec!["--leader-elect=false".to_owned()];
        // Its port is free only on a node's own network.
        flags.extend(self.world.cluster.has_node().then(|| "--sts=on".to_owned()));
        let controller = Controller::launch(&self.world.cluster, self.story.binary, command, flags)?;
        self.injector.aim_at(Some(Pid::from_raw(controller.process.id().try_into()?)));
        self.controller = Some(controller);
        Ok(())
    }

    /// Until then, an outage would only keep it from starting.
    pub fn wait_started(&mut self) -> Result<()> {
        eventually(|| {
            self.revive()?;
            self.controller
                .as_ref()
                .context("it is not running")?
                .get(&self.world.cluster, "/readyz")
                .map(drop)
        })
    }

    pub fn kill(&mut self) {
        self.injector.aim_at(None);
        self.past_logs = self.logs();
        self.controller = None;
    }

    pub fn settle(&mut self) -> Result<()> {
        self.revive()?;
        self.controller.as_mut().context("it is not running")?.settle(&self.world.cluster)
    }

    pub fn logs(&self) -> String {
        self.past_logs.clone()
            + &self.controller.as_ref().map(|running| running.process.output()).unwrap_or_default()
    }

    /// A user whose controller cannot see takes the finalizers off, rather than wait.
    pub fn perform(&mut self, step: &Step, controller_sees: bool) -> Result<()> {
        let world = self.world;
        match step {
            Step::Apply(object) => world.apply_all([object]),
            Step::Patch(kind, path, patch) => world.patch(kind, path, patch.clone()).map(drop),
            Step::Delete(kind, path) => world.delete(kind, path),
            Step::Recreate(object) => {
                let (kind, path) = (text(&object["kind"]), path_of(object));
                if controller_sees {
                    world.delete(kind, &path)?
                } else {
                    world.force_delete(kind, &path)?
                }
                eventually(|| {
                    if controller_sees {
                        self.revive()?;
                    }
                    ensure!(world.find(kind, &path)?.is_none(), "{kind} {path} stays");
                    Ok(())
                })?;
                world.apply_all([object])
            }
            Step::Expect(_) => Ok(()),
        }
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let objects = self.objects(self.story.kinds)?;
        self.statuses.extend(objects.iter().map(|object| object["status"].to_string()));
        self.secrets.extend(objects.iter().filter(|object| object["kind"] == "Secret").cloned());
        let mut snapshot = Snapshot::of(&objects);
        if let Some(minio) = &self.story.minio {
            snapshot.note("MinIO", &minio.contents(&objects)?);
        }
        Ok(snapshot)
    }

    pub fn converge_to(&mut self, expected: &Snapshot) -> Result<()> {
        self.converge_except(expected, &[])
    }

    pub fn converge_except(&mut self, expected: &Snapshot, ignored: &[&str]) -> Result<()> {
        let mut writes_seen = self.injector.record().writes;
        eventually(|| {
            let began = Instant::now();
            while began.elapsed() < LONGEST_PAUSE {
                self.revive()?;
                sleep(LULL);
                let record = self.injector.record();
                if record.writes > writes_seen && record.last_write.is_some_and(|at| at.elapsed() > LULL) {
                    writes_seen = record.writes;
                    break;
                }
            }
            self.snapshot()?.ensure_same_as(expected, ignored)
        })
    }

    /// Waits until the controller and the garbage collector have nothing left to do.
    pub fn come_to_rest(&mut self) -> Result<Snapshot> {
        let mut last = None;
        eventually(|| {
            self.settle()?;
            let objects = self.objects(self.story.kinds)?;
            let uids: HashSet<_> = objects.iter().map(|object| &object["metadata"]["uid"]).collect();
            for metadata in objects.iter().map(|object| &object["metadata"]) {
                let is_gone = |owner: &Value| {
                    let path = path_of(
                        &json!({"metadata": {"namespace": metadata["namespace"], "name": owner["name"]}}),
                    );
                    !uids.contains(&owner["uid"])
                        && !self.scenery.contains(&format!("{} {path}", text(&owner["kind"])))
                };
                let is_going = !metadata["deletionTimestamp"].is_null()
                    || items(&metadata["ownerReferences"]).iter().any(is_gone);
                ensure!(!is_going, "{} is still to be deleted", metadata["name"]);
            }
            let now = self.snapshot()?;
            now.ensure_same_as(&last.replace(now.clone()).context("it has not been seen before")?, &[])?;
            Ok(now)
        })
    }

    pub fn ensure_quiet_and_discreet(&self) -> Result<()> {
        let logs = self.logs();
        if let Some(line) =
            logs.lines().find(|line| line.contains(r#""level":"ERROR""#) || line.contains("panicked"))
        {
            bail!("it logged {line}");
        }
        let statuses: String = self.statuses.iter().map(String::as_str).collect();
        let metrics = self.controller.as_ref().context("it is not running")?.metrics(&self.world.cluster)?;
        let seen = logs + &statuses + &metrics.0 + &serde_json::to_string(&self.objects(&["Event"])?)?;
        ensure_no_secret_in(&seen, &self.secrets)
    }

    /// Takes the cluster back to before the story.
    pub fn clear(&mut self) -> Result<()> {
        self.kill();
        self.injector.calm();
        self.delete_all(&[self.story.kinds, &LITTER].concat())?;
        self.story.minio.iter().try_for_each(|minio| minio.clear())?;
        self.injector.take_record();
        (self.past_logs, self.statuses, self.secrets) = Default::default();
        Ok(())
    }

    /// As a backup tool does: with new UIDs, and with no status or owners.
    pub fn restore_from_backup(&mut self) -> Result<()> {
        self.kill();
        let backup = self.objects(self.story.kinds)?;
        self.delete_all(self.story.kinds)?;
        // Dependents first, so that Kubernetes finds them and makes no others.
        for mut object in backup.into_iter().rev() {
            object.as_object_mut().into_iter().for_each(|fields| drop(fields.remove("status")));
            let kept = ["namespace", "name", "labels", "annotations", "finalizers"];
            object["metadata"] = kept.into_iter().map(|key| (key, object["metadata"][key].clone())).collect();
            // A pod is made anew. An account that exists would be taken for the user's, and stay.
            if !["Pod", "ServiceAccount"].contains(&text(&object["kind"])) {
                self.world.create(&object)?;
            }
        }
        Ok(())
    }

    fn delete_all(&self, kinds: &[&str]) -> Result<()> {
        until("the story's objects are gone", || {
            let left = self.objects(kinds)?;
            for object in &left {
                let delete = if object["metadata"]["finalizers"].is_null() {
                    User::delete
                } else {
                    User::force_delete
                };
                delete(self.world, text(&object["kind"]), &path_of(object))?;
            }
            // Kubernetes' own controllers go on making Events.
            Ok(left.iter().all(|object| object["kind"] == "Event"))
        })
    }

    fn objects(&self, kinds: &[&str]) -> Result<Vec<Value>> {
        let mut objects = self.world.list_all(kinds)?;
        objects.retain(|object| !self.scenery.contains(&name_of(object)));
        Ok(objects)
    }
}
