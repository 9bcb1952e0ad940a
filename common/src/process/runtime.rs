//! Collects a binary's caches and reconcilers, then runs them.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use k8s_openapi::{
    api::{coordination::v1::Lease, events::v1::Event},
    apimachinery::pkg::version,
};
use kube::{Resource, core::request};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::info;

use super::{
    Binary, ClusterFlags, Family, Metrics, ObjectMetrics, RunFlags, connect,
    lease::Election,
    preflight::{self, Needs, UNREADABLE, patiently},
    probes,
};
use crate::{
    api::{ApiError, ApiServer, Key, Kind, Permission, Verb},
    cache::{Cache, Cached, Caches, Watch},
    objects::{metadata::drop_last_applied, text::digest},
    reconcile::{Driver, Pass, Passes, Queue, Reconciler, Task, Worker},
};

/// A one-shot command gives up on caches that do not load.
const LOAD_DEADLINE: Duration = Duration::from_secs(120);

pub struct Runtime {
    binary: Binary,
    flags: ClusterFlags,
    own_namespace: String,
    server: ApiServer,
    needs: Needs,
    /// A kind that `--shard-selector` applies to, and where it may be listed.
    sharded: Option<(Kind, Option<String>)>,
    feeds: Vec<BoxFuture<'static, ()>>,
    loaded: Vec<BoxFuture<'static, ()>>,
    workers: Vec<BoxFuture<'static, ()>>,
    services: Vec<BoxFuture<'static, ()>>,
    stop_workers: CancellationToken,
}

impl Runtime {
    pub async fn connect(binary: Binary, flags: &ClusterFlags) -> anyhow::Result<Self> {
        let config = connect::config(binary, &flags.connection).await?;
        let own_namespace = connect::own_namespace(&flags.connection, &config);
        let metrics = Arc::new(Metrics::new(binary)?);
        let server = ApiServer::new(config.try_into()?, binary.name, flags.concurrency.into(), metrics);
        Ok(Self {
            binary,
            flags: flags.clone(),
            own_namespace,
            server,
            needs: Needs::default(),
            sharded: None,
            feeds: Vec::new(),
            loaded: Vec::new(),
            workers: Vec::new(),
            services: Vec::new(),
            stop_workers: CancellationToken::new(),
        })
    }

    pub fn own_namespace(&self) -> &str {
        &self.own_namespace
    }

    /// Registers metrics that describe the objects served.
    pub fn object_metrics(&self, families: &[&'static Family]) -> anyhow::Result<ObjectMetrics> {
        let metrics = ObjectMetrics::new(families)?;
        self.server.metrics.registry.register(Box::new(metrics.clone()))?;
        Ok(metrics)
    }

    /// The namespaces of `--namespace`; none means all.
    pub fn namespaces(&self) -> &[String] {
        &self.flags.namespaces
    }

    /// Caches that start when a pass first needs them.
    pub fn caches<I: Eq + std::hash::Hash + Send + 'static, K: Cached>(&self) -> Caches<I, K> {
        Caches::new(self.server.clone(), self.flags.namespaces.clone())
    }

    /// Such as `v1.34.3`.
    pub async fn server_version(&self) -> anyhow::Result<String> {
        let request =
            || http::Request::get("/version").body(Vec::new()).map_err(request::Error::BuildRequest);
        let info = patiently(|| self.server.call::<version::Info>(Verb::Get, request())).await;
        Ok(info.context(UNREADABLE)?.git_version)
    }

    /// Names the binary whose `crds` command installs a kind, if it is another.
    pub fn crd_comes_from(&mut self, kind: Kind, binary: &'static str) {
        self.needs.crd_sources.insert(kind, binary);
    }

    pub async fn serves(&self, kind: Kind) -> anyhow::Result<bool> {
        preflight::is_served(&self.server, &kind).await
    }

    /// Every kind that the cluster serves, with the verbs that it allows.
    pub async fn served_kinds(&self) -> anyhow::Result<Vec<(Kind, Vec<String>)>> {
        patiently(|| self.server.discover_all()).await.context(UNREADABLE)
    }

    /// A cache that is loaded before the process is ready.
    pub fn cache<K: Cached>(&mut self, mut watch: Watch<K>) -> Cache<K> {
        watch.namespaces.get_or_insert_with(|| self.flags.namespaces.clone());
        for scope in watch.scopes() {
            let permission = Permission::on(&watch.kind).in_namespace(scope);
            self.require(
                watch.name.iter().fold(permission, |permission, name| permission.named(name)),
                &watch.verbs,
            );
        }
        self.needs.kinds.insert(watch.kind.clone());
        let (cache, feed) = Cache::new(watch, self.server.clone());
        self.feeds.push(feed.boxed());
        self.loaded.push(cache.clone().loaded().boxed());
        cache
    }

    /// A cache of the objects that are this instance's to serve, by `--shard-selector`.
    pub fn shard<K: Cached>(&mut self, mut watch: Watch<K>) -> Cache<K> {
        watch.labels.clone_from(&self.flags.shard_selector);
        let cache = self.cache(watch);
        self.sharded = Some((cache.kind().clone(), cache.scopes().pop().flatten()));
        cache
    }

    /// The usual cache for [`Self::drive`].
    pub fn served<K: Cached + Resource<DynamicType = (), Scope: 'static>>(&mut self) -> Cache<K> {
        self.served_in(self.flags.namespaces.clone())
    }

    /// Like [`Self::served`], in these namespaces, whatever `--namespace` says.
    pub fn served_in<K: Cached + Resource<DynamicType = (), Scope: 'static>>(
        &mut self,
        namespaces: Vec<String>,
    ) -> Cache<K> {
        self.shard(
            Watch::all()
                .namespaces(namespaces)
                .trimming(|object: &mut K| drop_last_applied(object.meta_mut())),
        )
    }

    /// Adds to what start-up checks.
    pub fn require(&mut self, permission: Permission, verbs: &[Verb]) {
        self.needs.permissions.extend(verbs.iter().map(|verb| (permission.clone(), *verb)));
    }

    /// Like [`Self::require`], in each namespace that is served.
    pub fn require_where_served(&mut self, permission: Permission, verbs: &[Verb]) {
        if self.flags.namespaces.is_empty() {
            self.require(permission.clone(), verbs);
        }
        for namespace in self.flags.namespaces.clone() {
            self.require(permission.clone().in_namespace(Some(namespace)), verbs);
        }
    }

    /// Runs the reconciler on every object of the cache.
    pub fn drive<R: Reconciler>(&mut self, objects: Cache<R::Object>, reconciler: R) {
        let kind = objects.kind().clone();
        let require = if kind.namespaced { Self::require_where_served } else { Self::require };
        require(self, Permission::on(&kind).subresource("status"), &[Verb::Patch]);
        if R::FINALIZER.is_some() {
            require(self, Permission::on(&kind), &[Verb::Patch]);
            let crds = Permission::on_resource("apiextensions.k8s.io", "customresourcedefinitions");
            self.require(crds.named(&kind.qualified_plural()), &[Verb::Get]);
        }
        self.require_where_served(Permission::on(&Kind::of::<Event>()), &[Verb::Create]);
        let queue = self.add_worker(kind.name(), Driver { reconciler, objects: objects.clone() });
        objects.feed_queue(queue);
    }

    /// Runs the task for one key, at once and whenever something that it read changes.
    pub fn keep_running(&mut self, kind: &str, key: &Key, task: impl Task) {
        self.add_worker(kind, task).wake(key, None);
    }

    /// Runs the task for every object of the cache, and writes nothing to the object.
    pub fn keep_running_for_each<K: Cached>(&mut self, kind: &str, objects: &Cache<K>, task: impl Task) {
        objects.feed_queue(self.add_worker(kind, task));
    }

    /// Runs on every replica, once the caches are loaded. It is given a maker of passes that nothing
    /// wakes, whose requests neither queue behind the reconcilers' nor need the Lease.
    pub fn serve<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        service: impl FnOnce(Passes) -> F,
    ) -> anyhow::Result<()> {
        self.services.push(service(Passes::new(self.server.unfenced(self.server.concurrency))?).boxed());
        Ok(())
    }

    fn add_worker(&mut self, kind: &str, task: impl Task) -> Arc<Queue> {
        let worker = Worker::new(kind, task, self.server.clone());
        let queue = worker.queue.clone();
        self.workers.push(worker.run(self.stop_workers.clone()).boxed());
        queue
    }

    /// Runs until a signal arrives or the Lease is lost.
    pub async fn run(mut self, flags: &RunFlags) -> anyhow::Result<()> {
        let mut signalled = std::pin::pin!(shutdown_signal()?);
        let ready = Arc::new(AtomicBool::new(false));
        probes::serve(flags.metrics_addr, self.server.metrics.registry.clone(), ready.clone()).await?;
        let mut election = flags.leader_elect.then(|| self.election());

        let start_up = async {
            self.load().await?;
            self.services.drain(..).for_each(|service| drop(tokio::spawn(service)));
            // Followers are ready too: their caches are warm.
            ready.store(true, Ordering::Relaxed);
            match &mut election {
                Some(election) => election.win().await,
                None => Ok(()),
            }
        };
        tokio::select! {
            started = start_up => started?,
            () = &mut signalled => return Ok(()),
        }

        info!(version = self.binary.version, "started");
        self.server.metrics.leader.set(1);
        let workers = join_all(self.workers.into_iter().map(tokio::spawn));
        let lost = async {
            match &mut election {
                Some(election) => election.hold().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            lost = lost => return Err(lost.context("stopping, so that a restart can stand by")),
            () = signalled => info!("stopping"),
        }
        self.stop_workers.cancel();
        workers.await;
        if let Some(election) = election {
            election.resign().await;
        }
        Ok(())
    }

    /// Loads the caches and returns a pass that nothing wakes, for a one-shot command.
    pub async fn one_pass(&mut self) -> anyhow::Result<impl Fn() -> Pass + use<>> {
        tokio::time::timeout(LOAD_DEADLINE, self.load())
            .await
            .context("cannot list the cluster's objects")??;
        let passes = Passes::new(self.server.clone())?;
        Ok(move || passes.begin())
    }

    async fn load(&mut self) -> anyhow::Result<()> {
        self.needs.check(&self.server).await?;
        self.check_shard_selector().await?;
        for feed in self.feeds.drain(..) {
            tokio::spawn(feed);
        }
        join_all(self.loaded.drain(..)).await;
        Ok(())
    }

    /// The server is the judge of a selector's syntax, and checks it on any list.
    async fn check_shard_selector(&self) -> anyhow::Result<()> {
        let (Some(selector), Some((kind, scope))) = (&self.flags.shard_selector, &self.sharded) else {
            return Ok(());
        };
        let params = kube::core::params::ListParams::default().labels(selector).limit(1);
        let requests = kind.requests(scope.as_deref());
        match patiently(|| self.server.send(Verb::List, requests.list_metadata(&params))).await {
            Err(ApiError::Refused(cause)) => {
                anyhow::bail!("--shard-selector {selector:?} is not valid: {cause}")
            }
            // Unchecked, a bad selector would leave the caches loading for ever.
            other => other.map(drop).context("cannot check the shard selector"),
        }
    }

    /// Instances that serve different objects hold different Leases.
    fn election(&mut self) -> Election {
        let namespaces = Vec::from_iter(self.flags.namespaces.iter().cloned().collect::<BTreeSet<_>>());
        let name = match (namespaces.join(",").as_str(), self.flags.shard_selector.as_deref().unwrap_or("")) {
            ("", "") => self.binary.name.to_owned(),
            (namespaces, selector) => {
                format!("{}-{}", self.binary.name, digest(format!("{namespaces} {selector}")))
            }
        };
        let key = Key::new(&self.own_namespace, name);
        let leases = Permission::on(&Kind::of::<Lease>()).in_namespace(key.namespace.clone());
        self.require(leases, &[Verb::Get, Verb::Create, Verb::Update]);
        Election::new(&self.server, key)
    }
}

fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
