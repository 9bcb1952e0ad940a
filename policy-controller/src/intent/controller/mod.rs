//! Watches intents and bindings, and keeps what they become.

mod bindings;
mod converge;
mod observe;
mod orphans;

use std::sync::Arc;

use common::{
    api::{Kind, Permission, Verb},
    cache::{Cache, Caches, Watch},
    process::Runtime,
    reconcile::{Failure, Pass, Progress, Reconciler},
};
use k8s_openapi::api::{
    core::v1::{ConfigMap, Namespace, Pod},
    networking::v1::NetworkPolicy,
};
use kube::core::DynamicObject;

use self::bindings::{Bindings, ClusterBindings};
use super::{
    IntentFlags,
    api::{
        CREATED, ClusterNimbusPolicy, ClusterSecurityIntentBinding, IntentStatus, NimbusPolicy,
        SecurityIntent, SecurityIntentBinding,
    },
    catalog,
    engines::{Engine, Place},
    selector::Reach,
};
use crate::kinds::Kinds;

const READ: [Verb; 2] = [Verb::List, Verb::Watch];
const KEEP: [Verb; 6] = [Verb::Get, Verb::List, Verb::Watch, Verb::Create, Verb::Patch, Verb::Delete];

struct Cluster {
    enabled: Vec<&'static Engine>,
    reach: Reach,
    own_namespace: String,
    kinds: Arc<Kinds>,
    intents: Cache<SecurityIntent>,
    policies: Cache<NimbusPolicy>,
    cluster_policies: Cache<ClusterNimbusPolicy>,
    network_policies: Cache<NetworkPolicy>,
    /// The engines' other kinds, by API version and kind.
    generated: Caches<(&'static str, &'static str), DynamicObject>,
    metadata: Caches<Kind, DynamicObject>,
    patches: Caches<(), ConfigMap>,
}

pub fn register(runtime: &mut Runtime, flags: &IntentFlags, kinds: Arc<Kinds>) {
    let cluster = Arc::new(Cluster {
        enabled: flags.engines(),
        reach: flags.reach(runtime.own_namespace(), runtime.namespaces()),
        own_namespace: runtime.own_namespace().to_owned(),
        kinds,
        // A binding may name an intent that another shard reports on.
        intents: runtime.cache(Watch::all().trimming(|intent: &mut SecurityIntent| {
            (intent.status, intent.metadata.annotations) = (None, None)
        })),
        policies: runtime.cache(Watch::all().needing(&KEEP)),
        cluster_policies: runtime.cache(Watch::all().needing(&KEEP)),
        network_policies: runtime.cache(Watch::all()),
        generated: runtime.caches(),
        metadata: runtime.caches(),
        patches: runtime.caches(),
    });
    require_rights(runtime, &cluster.enabled);
    let (intents, bindings, cluster_bindings) = (runtime.served(), runtime.served(), runtime.served());
    runtime.drive(intents, Intents);
    runtime.drive(bindings, Bindings(cluster.clone()));
    runtime.drive(cluster_bindings, ClusterBindings(cluster.clone()));
    orphans::register(runtime, &cluster);
}

fn require_rights(runtime: &mut Runtime, engines: &[&Engine]) {
    let mut require = |kind: Kind, subresource: Option<&'static str>, verbs: &[Verb]| {
        let permission = subresource.into_iter().fold(Permission::on(&kind), Permission::subresource);
        if kind.namespaced {
            runtime.require_where_served(permission, verbs)
        } else {
            runtime.require(permission, verbs)
        }
    };
    let (bindings, policies) = (
        [Kind::of::<SecurityIntentBinding>(), Kind::of::<ClusterSecurityIntentBinding>()],
        [Kind::of::<NimbusPolicy>(), Kind::of::<ClusterNimbusPolicy>()],
    );
    policies.iter().for_each(|policy| require(policy.clone(), Some("status"), &[Verb::Patch]));
    bindings
        .into_iter()
        .chain(policies)
        .for_each(|owner| require(owner, Some("finalizers"), &[Verb::Update]));
    require(Kind::of::<SecurityIntentBinding>(), None, &[Verb::Get]);
    [Kind::of::<Namespace>(), Kind::of::<Pod>()].into_iter().for_each(|kind| require(kind, None, &READ));
    // A namespace that may not exist yet cannot hold a Role.
    let generated = engines
        .iter()
        .flat_map(|engine| engine.kinds)
        .filter(|kind| !matches!(kind.place, Place::Namespace(_)));
    generated.for_each(|kind| require(kind.kind(), None, &KEEP));
}

struct Intents;

impl Reconciler for Intents {
    type Object = SecurityIntent;
    type Status = IntentStatus;

    async fn reconcile(
        &self,
        _: &Pass,
        object: &SecurityIntent,
        status: &mut IntentStatus,
    ) -> Result<Progress, Failure> {
        let intent = &object.spec.intent;
        (status.id, status.action, status.status) =
            (intent.id.clone(), intent.action.clone(), CREATED.to_owned());
        catalog::look_up(intent).map_err(|why| Failure::invalid("NotEnforceable", why))?;
        Ok(Progress::Ready("bindings can use this intent".to_owned()))
    }
}
