//! Applies a plan, in an order that is safe to stop at any point.

use std::sync::Arc;

use common::{
    api::{ApiError, Key},
    cache::{Cache, Cached, ReadError, Watch},
    objects::{
        Fit, apply,
        prune::{Consent, Deletion, ObjectId, Wanted, prune, prune_children},
        write,
    },
    reconcile::{Failure, Notice, Pass, Progress},
};
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{ResourceExt, core::DynamicObject};
use serde::Serialize;

use super::{
    notice,
    observe::{Cluster, Observed},
    plan::Plan,
    pods,
    pools::pod_annotation,
    record, render, takeover,
    validate::Valid,
};

pub struct Converger<'a> {
    pub pass: &'a Pass,
    pub cluster: &'a Cluster,
    pub valid: &'a Valid<'a>,
    pub observed: &'a Observed,
    pub plan: &'a Plan,
}

impl Converger<'_> {
    /// Tries what the plan would do to running servers. Until this returns `None`, nothing else of
    /// the plan may be applied: a server that restarted meanwhile would get half of it.
    pub async fn rehearse(&self) -> Result<Option<Progress>, Failure> {
        if self.observed.pods.is_empty() {
            return Ok(None);
        }
        self.create_account().await?;

        for (member, planned) in
            self.plan.members.iter().zip(&self.plan.pools).filter(|_| !self.plan.inheritance.holds())
        {
            let running = member.live.as_deref().and_then(|live| pod_annotation(live, render::TEMPLATE));
            if running != pod_annotation(planned, render::TEMPLATE) {
                match write::try_create(self.pass, &self.cluster.pods, &render::trial_pod(planned)).await {
                    // The pod that it replaces still counts.
                    Err(ApiError::Refused(cause)) if cause.contains("exceeded quota") => {}
                    tried => tried.map_err(|error| {
                        Failure::from(error).context(format_args!(
                            "pool {} would have no pods, so nothing is changed",
                            member.pool.name
                        ))
                    })?,
                }
            }
        }
        self.check_image().await
    }

    async fn check_image(&self) -> Result<Option<Progress>, Failure> {
        let (pass, cache) = (self.pass, &self.cluster.image_checks);
        let Some(planned) = &self.plan.image_check else {
            return prune_children(pass, cache, &self.valid.tenant.metadata, &[]).await.map(|()| None);
        };
        prune_children(pass, cache, &self.valid.tenant.metadata, std::slice::from_ref(planned)).await?;
        let (key, image) = (Key::of(&planned.metadata), &self.valid.spec.image);
        let pod = match cache.get(pass, &key).await? {
            Some(pod) => pod,
            None => write::create(pass, cache, planned)
                .await
                .map_err(|error| Failure::from(error).context("cannot try the new image"))?,
        };
        pods::check_images_pull([&*pod])?;
        match pods::phase(&pod) {
            "Succeeded" => Ok(None),
            "Failed" => Err(Failure::blocked(
                "ImageNotRunnable",
                format!(
                    "the image {image} does not run `--version`; see the log of Pod {key}, and delete it to try again"
                ),
            )),
            _ => Ok(Some(Progress::Underway {
                reason: "CheckingImage",
                message: format!("Pod {key} tries the image {image} before any server restarts"),
            })),
        }
    }

    /// Returns the pools' StatefulSets as they now are.
    pub async fn apply(&self) -> Result<Vec<Arc<StatefulSet>>, Failure> {
        let Self { pass, cluster, plan, .. } = *self;
        // All that a pod needs comes before the pods.
        futures::try_join!(
            self.create_account(),
            self.apply_all(&cluster.services, &plan.services),
            self.apply_all(&cluster.secrets, std::slice::from_ref(&plan.server_secret)),
        )?;
        if let Some(planned) = &plan.kes {
            let live = self.observed.kes.as_ref();
            let holds = takeover::kes_holds(self.observed.kes.as_deref(), planned);
            self.apply_or_hold(live, planned, holds).await?;
        }
        let pools = plan.members.iter().zip(&plan.pools).map(|(member, planned)| {
            self.apply_or_hold(member.live.as_ref(), planned, plan.inheritance.holds())
        });
        let (pools, ()) = futures::try_join!(
            futures::future::try_join_all(pools),
            self.apply_all(&cluster.budgets, &plan.budgets)
        )?;
        prune_children(pass, &cluster.budgets, &self.valid.tenant.metadata, &plan.budgets).await?;
        Ok(pools)
    }

    /// Records the pools with their data, and deletes what no server uses any more. Call it only
    /// once every pod is current and healthy.
    pub async fn settle(&self) -> Result<(), Failure> {
        let Self { pass, cluster, valid, plan, .. } = *self;
        for member in plan.members.iter().filter(|member| member.has_joined) {
            record::note_on_claim(
                pass,
                cluster,
                valid,
                member,
                (record::RECORD, &member.record(valid).map_err(ApiError::from)?),
            )
            .await?;
        }
        let mut deletions = Vec::new();
        if plan.inheritance == takeover::Inheritance::None {
            // They let the MinIO Operator's helpers read every Secret of the namespace.
            deletions.extend(self.deletion(&cluster.role_bindings, valid.names.of("binding")).await?);
            deletions.extend(self.deletion(&cluster.roles, valid.names.of("role")).await?);
        }
        prune(pass, &Wanted::nothing(), deletions).await
    }

    /// A drained pool's servers cannot wait until the others are healthy: the Service would go on
    /// sending them clients, and us.
    pub async fn retire_empty_pools(&self) -> Result<(), Failure> {
        let Self { pass, cluster, valid, plan, observed } = *self;
        let (kind, consent) = (cluster.stateful_sets.kind(), Consent::GeneratedFor(&valid.tenant.metadata));
        let wanted = Wanted::from_plan(
            plan.pools.iter().map(|set| Ok::<_, Failure>(ObjectId::new(kind, Key::of(&set.metadata)))),
        )?;
        let empty = observed.stateful_sets.iter().filter(|set| record::is_empty(observed, &set.metadata));
        prune(pass, &wanted, empty.filter_map(|set| Deletion::of(kind, &set.metadata, consent)).collect())
            .await
    }

    pub async fn monitor(&self) -> Result<Option<Notice>, Failure> {
        let Self { pass, cluster, valid, plan, observed } = *self;
        let secret_name = valid.names.scrape_secret();
        if plan.monitor.is_none() && observed.secrets.get(&valid.names.key(&secret_name)).is_err() {
            return Ok(None);
        }
        let monitors: Cache<DynamicObject> =
            cluster.monitors.get(pass, (), || Watch::discovered(render::monitor_kind()));
        let is_served = !matches!(monitors.readable().await, Err(ReadError::Api(ApiError::NotFound(_))));
        match &plan.monitor {
            Some(_) if !is_served => {
                return Ok(Some(notice::setting_ignored(
                    "spec.prometheusOperator has no effect until the Prometheus Operator's PodMonitor CRD is installed",
                )));
            }
            Some((monitor, secret)) => {
                apply(pass, &cluster.secrets, secret.clone(), Fit::Shared).await?;
                apply(pass, &monitors, monitor.clone(), Fit::Shared).await?;
            }
            // The Secret goes last: it is how we know that there is something to remove.
            None => {
                let nothing = Wanted::nothing();
                if is_served {
                    prune(
                        pass,
                        &nothing,
                        Vec::from_iter(self.deletion(&monitors, valid.names.tenant.clone()).await?),
                    )
                    .await?;
                }
                prune(pass, &nothing, Vec::from_iter(self.deletion(&cluster.secrets, secret_name).await?))
                    .await?;
            }
        }
        Ok(None)
    }

    async fn deletion<K: Cached>(&self, cache: &Cache<K>, name: String) -> Result<Option<Deletion>, Failure> {
        let live = cache.get(self.pass, &self.valid.names.key(name)).await?;
        Ok(live.and_then(|live| {
            Deletion::of(cache.kind(), live.meta(), Consent::GeneratedFor(&self.valid.tenant.metadata))
        }))
    }

    /// An account that exists is the user's to shape, and never becomes ours.
    async fn create_account(&self) -> Result<(), Failure> {
        let (cache, account) = (&self.cluster.accounts, &self.plan.account);
        if cache.get(self.pass, &Key::of(&account.metadata)).await?.is_none() {
            write::create(self.pass, cache, account).await.map_err(|error| {
                Failure::from(error).context(format_args!("ServiceAccount {}", account.name_any()))
            })?;
        }
        Ok(())
    }

    async fn apply_all<K: Cached + Serialize>(&self, cache: &Cache<K>, planned: &[K]) -> Result<(), Failure> {
        let applies: Vec<_> =
            planned.iter().map(|object| apply(self.pass, cache, object.clone(), Fit::Shared)).collect();
        Failure::worst(self.pass.concurrently(applies).await.into_iter().filter_map(Result::err))
    }

    async fn apply_or_hold(
        &self,
        live: Option<&Arc<StatefulSet>>,
        planned: &StatefulSet,
        holds: bool,
    ) -> Result<Arc<StatefulSet>, Failure> {
        let cache = &self.cluster.stateful_sets;
        let Some(live) = live.filter(|live| takeover::is_inherited(live)) else {
            return Ok(apply(self.pass, cache, planned.clone(), Fit::Shared).await?.object);
        };
        common::objects::difference(self.pass, cache, planned).await?;
        // Even when our template follows at once: with it, the old strategy would start a roll.
        let live = match takeover::hold(live, planned) {
            Some(patch) => write::merge(self.pass, cache, &live.metadata, patch).await?,
            None => live.clone(),
        };
        if holds { Ok(live) } else { Ok(apply(self.pass, cache, planned.clone(), Fit::Shared).await?.object) }
    }
}
