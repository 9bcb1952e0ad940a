//! The loop that all four kinds share: resolve, connect, observe, and then create, update or delete.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use common::{
    api::{Key, Kind},
    cache::Cached,
    objects::metadata::is_set,
    reconcile::{Class, Event, Failure, Pass, Progress, Reconciler, is_paused},
};
use k8s_openapi::NamespaceResourceScope;
use kube::{
    Resource,
    core::{ObjectMeta, object::HasStatus},
};

use super::{
    Contents,
    api::{AtProvider, DeletionPolicy, ManagedStatus, Management, ManagementPolicy},
    consent::{self, Right},
    identity::{Identity, generated_name, tenant_of},
    references::{Resolver, both},
};
use crate::{api::Tenant, sessions::Session};

const CROSSPLANE_PAUSED: &str = "crossplane.io/paused";

/// What a kind supplies. Only `resolve` can make the inputs that `create` and `update` take, and
/// `observe` and `delete` never see the spec, so a missing Secret can neither reach MinIO nor hold
/// up a deletion.
pub trait Managed:
    Cached + Resource<DynamicType = (), Scope = NamespaceResourceScope> + HasStatus<Status = ManagedStatus>
{
    type Inputs: Send + Sync;
    type State: Send + Sync;

    const DELETION_POLICY: DeletionPolicy = DeletionPolicy::Delete;
    /// `create` cannot mark the thing as ours at once, so the claim is stored first.
    const CLAIMS_FIRST: bool = false;

    fn management(&self) -> &Management;
    fn external_name(&self) -> Result<String, Failure>;

    fn default_name(key: &Key) -> String {
        generated_name(key)
    }

    /// Those beyond using the tenant.
    fn rights(_inputs: &Self::Inputs) -> Vec<Right<'_>> {
        Vec::new()
    }

    /// Until this passes nothing is created, and `update` adds nothing for what is awaited.
    fn check_complete(_inputs: &Self::Inputs) -> Result<(), Failure> {
        Ok(())
    }

    fn resolve(&self, resolver: &Resolver<'_>) -> impl Future<Output = Result<Self::Inputs, Failure>> + Send;
    fn observe(
        site: &mut Site<'_>,
    ) -> impl Future<Output = Result<Option<Found<Self::State>>, Failure>> + Send;
    /// Makes the bare thing. `update` follows.
    fn create(
        site: &mut Site<'_>,
        inputs: &Self::Inputs,
    ) -> impl Future<Output = Result<Self::State, Failure>> + Send;
    /// Sends only what differs, our mark included.
    fn update(
        site: &mut Site<'_>,
        inputs: &Self::Inputs,
        state: Self::State,
    ) -> impl Future<Output = Result<Progress, Failure>> + Send;
    fn delete(site: &mut Site<'_>) -> impl Future<Output = Result<(), Failure>> + Send;

    fn deletion_policy(&self) -> DeletionPolicy {
        let Management { deletion_policy, management_policy, .. } = self.management();
        if *management_policy == ManagementPolicy::Observe {
            DeletionPolicy::Orphan
        } else {
            deletion_policy.unwrap_or(Self::DELETION_POLICY)
        }
    }
}

pub fn is_paused_either_way(meta: &ObjectMeta) -> bool {
    is_paused(meta) || is_set(meta, CROSSPLANE_PAUSED)
}

/// One thing in one tenant.
pub struct Site<'a> {
    pub pass: &'a Pass,
    pub contents: &'a Contents,
    pub tenant: &'a Tenant,
    pub session: &'a Session,
    pub identity: Identity,
    /// What the last passes noted. It is stored however this one ends.
    pub recorded: AtProvider,
    /// The thing is someone else's, and is being taken over.
    pub is_adopting: bool,
}

pub struct Found<S> {
    /// The object that its mark names.
    pub owner: Option<Key>,
    pub state: S,
}

impl Site<'_> {
    pub fn is_guest(&self) -> bool {
        self.identity.owner.namespace != self.tenant.metadata.namespace
    }
}

pub struct Manager<M>(Arc<Contents>, PhantomData<fn(M)>);

impl<M> Manager<M> {
    pub fn new(contents: Arc<Contents>) -> Self {
        Self(contents, PhantomData)
    }
}

impl<M: Managed> Reconciler for Manager<M> {
    type Object = M;
    type Status = ManagedStatus;

    const FINALIZER: Option<&'static str> = Some("storage.ballast.dev/delete");

    fn is_paused(meta: &ObjectMeta) -> bool {
        is_paused_either_way(meta)
    }

    fn needs_clean_up(&self, object: &M) -> bool {
        object.deletion_policy() == DeletionPolicy::Delete
    }

    async fn reconcile(
        &self,
        pass: &Pass,
        object: &M,
        status: &mut ManagedStatus,
    ) -> Result<Progress, Failure> {
        let key = tenant_of(object.meta(), object.management());
        let resolver = Resolver { pass, contents: &self.0, object: object.meta(), tenant: &key };
        let inputs = match object.management().management_policy {
            ManagementPolicy::Observe => Ok(None),
            _ => Box::pin(object.resolve(&resolver)).await.map(Some),
        };
        let reached = self.reach(pass, object, &key).await;
        if let Err(failure) = &reached {
            status.set_unavailable("Unavailable", &failure.message, pass.now());
        }
        let incomplete = inputs.as_ref().ok().and_then(Option::as_ref).map_or(Ok(()), M::check_complete);
        let reached = reached.or_else(|failure| both(incomplete, Err(failure)).map(|((), reached)| reached));
        let ((inputs, external_name), (tenant, session)) =
            both(both(inputs, settled_name(object, status)), reached)?;
        let namespace = object.meta().namespace.as_deref().unwrap_or_default();
        inputs
            .iter()
            .flat_map(M::rights)
            .try_for_each(|right| consent::check(&tenant.metadata, namespace, right))?;

        pass.again_after(self.0.poll_interval);
        let _turn = session.state.turns.acquire().await;
        let _alone = session.state.lock(format!("{} {external_name}", M::kind(&()))).await;
        let mut site = self.site(pass, object, &tenant, &session, external_name, status);
        // Boxed, so that the many passes that wait for their turn stay small.
        let outcome = Box::pin(self.converge(&mut site, object, inputs.as_ref(), status)).await;
        if status.at_provider.is_some() {
            status.at_provider = Some(site.recorded);
        }
        outcome
    }

    async fn clean_up(
        &self,
        pass: &Pass,
        object: &M,
        status: &mut ManagedStatus,
    ) -> Result<Progress, Failure> {
        let released = Ok(Progress::Ready(String::new()));
        status.set_unavailable("Deleting", "it is being deleted", pass.now());
        let claimed = Some(status.external_name.clone()).filter(|name| !name.is_empty());
        let tenant = self.0.sessions.tenant(pass, &tenant_of(object.meta(), object.management())).await;
        let deleted = async {
            let (Some(tenant), Some(external_name)) =
                (tenant?, claimed.clone().or_else(|| object.external_name().ok()))
            else {
                return Ok(());
            };
            let session = self.0.sessions.open(pass, &tenant).await?;
            pass.again_after(self.0.poll_interval);
            let _turn = session.state.turns.acquire().await;
            let _alone = session.state.lock(format!("{} {external_name}", M::kind(&()))).await;
            self.delete(
                &mut self.site(pass, object, &tenant, &session, external_name, status),
                object,
                status,
            )
            .await
        };
        match Box::pin(deleted).await {
            Ok(()) => released,
            // As far as it knows it made nothing. If it did make a key, that is revoked later.
            Err(failure)
                if claimed.is_none() && ["TenantNotReady", "OutOfScope"].contains(&failure.reason) =>
            {
                released
            }
            Err(failure) => {
                Err(failure.context("deleting waits, unless spec.deletionPolicy is set to Orphan"))
            }
        }
    }
}

impl<M: Managed> Manager<M> {
    async fn reach(
        &self,
        pass: &Pass,
        object: &M,
        key: &Key,
    ) -> Result<(Arc<Tenant>, Arc<Session>), Failure> {
        let missing = || {
            Failure::blocked(
                "TenantMissing",
                format!("spec.tenantRef: Tenant {key} does not exist; create it"),
            )
        };
        let tenant = self.0.sessions.tenant(pass, key).await?.ok_or_else(missing)?;
        let namespace = object.meta().namespace.as_deref().unwrap_or_default();
        consent::check(&tenant.metadata, namespace, Right::Use)?;
        if object.management().management_policy != ManagementPolicy::Manage {
            consent::check(&tenant.metadata, namespace, Right::Adopt)?;
        }
        let session = self.0.sessions.open(pass, &tenant).await?;
        Ok((tenant, session))
    }

    fn site<'a>(
        &'a self,
        pass: &'a Pass,
        object: &M,
        tenant: &'a Tenant,
        session: &'a Session,
        external_name: String,
        status: &ManagedStatus,
    ) -> Site<'a> {
        let (identity, recorded) = (
            Identity { owner: Key::of(object.meta()), external_name },
            status.at_provider.clone().unwrap_or_default(),
        );
        Site { pass, contents: &self.0, tenant, session, identity, recorded, is_adopting: false }
    }

    async fn converge(
        &self,
        site: &mut Site<'_>,
        object: &M,
        inputs: Option<&M::Inputs>,
        status: &mut ManagedStatus,
    ) -> Result<Progress, Failure> {
        let (pass, name) = (site.pass, site.identity.external_name.clone());
        let was_there = status.at_provider.is_some();
        let unavailable = |status: &mut ManagedStatus, failure: Failure| {
            status.set_unavailable("Unavailable", &failure.message, pass.now());
            failure
        };
        let (deployment_id, found) =
            look::<M>(site, status).await.map_err(|failure| unavailable(status, failure))?;
        let Some(inputs) = inputs else {
            let absent = Failure::blocked(
                "NotFound",
                format!("{name} does not exist in MinIO, and Observe creates nothing"),
            );
            status.at_provider = found.as_ref().map(|_| AtProvider::default());
            found.ok_or_else(|| unavailable(status, absent))?;
            (status.external_name, status.deployment_id) = (name.clone(), String::new());
            return Ok(Progress::Ready(format!("{name} exists, and is only observed")));
        };

        let is_claimed = is_claimed::<M>(site, status, &deployment_id);
        let claim = |status: &mut ManagedStatus| {
            (status.external_name, status.deployment_id) = (name.clone(), deployment_id.clone())
        };
        let state = match found {
            Some(Found { owner, state }) => {
                site.is_adopting = !is_ours(owner.as_ref(), &site.identity, is_claimed);
                if site.is_adopting {
                    M::check_complete(inputs)?;
                    self.check_may_adopt(site, object, owner.as_ref())
                        .await
                        .map_err(|failure| unavailable(status, failure))?;
                }
                state
            }
            None => {
                M::check_complete(inputs).map_err(|failure| unavailable(status, failure))?;
                if was_there {
                    let note =
                        format!("{name} has vanished from MinIO, and is made anew without what it held");
                    Event::warning("Vanished", &note).publish(pass, &Kind::of::<M>(), object.meta()).await;
                    (status.at_provider, site.recorded) = (None, AtProvider::default());
                }
                status.set_unavailable("Creating", "it is being created", pass.now());
                if M::CLAIMS_FIRST
                    && object.status().is_none_or(|stored| stored.deployment_id != deployment_id)
                {
                    claim(status);
                    pass.again_after(Duration::ZERO);
                    return Ok(Progress::Underway {
                        reason: "Creating",
                        message: format!("{name} is about to be created"),
                    });
                }
                // A refusal made nothing, so whatever gets that name later is not ours.
                M::create(site, inputs).await.inspect_err(|failure| {
                    if failure.class.is_for_the_user() {
                        status.deployment_id.clear();
                    }
                })?
            }
        };
        let updated = M::update(site, inputs, state).await;
        if updated.is_ok() || !site.is_adopting {
            claim(status);
            status.at_provider.get_or_insert_default();
        }
        if let Ok(Progress::Ready(message)) = &updated {
            status.set_available(message, pass.now());
        }
        both(M::check_complete(inputs), updated).map(|((), progress)| progress)
    }

    /// What another object has made is free once that object is gone, but never for another guest.
    async fn check_may_adopt(&self, site: &Site<'_>, object: &M, owner: Option<&Key>) -> Result<(), Failure> {
        let (name, kind) = (&site.identity.external_name, M::kind(&()));
        let is_foreign = |owner: &Key| site.is_guest() && owner.namespace != site.identity.owner.namespace;
        let message = match owner {
            Some(owner) if is_foreign(owner) => {
                format!("{name} belongs to another namespace; choose another name")
            }
            Some(owner) if self.0.references.exists::<M>(site.pass, owner).await? => {
                format!("{name} belongs to {kind} {owner}; choose another name")
            }
            _ if object.management().management_policy == ManagementPolicy::Adopt => return Ok(()),
            _ => format!(
                "{name} exists, and this {kind} did not create it; set spec.managementPolicy to Adopt to take it over"
            ),
        };
        Err(Failure::blocked("NotOurs", message))
    }

    async fn delete(&self, site: &mut Site<'_>, object: &M, status: &ManagedStatus) -> Result<(), Failure> {
        let (deployment_id, found) = look::<M>(site, status).await?;
        // The status of a guest is not trusted to name what may be destroyed.
        let is_claimed = is_claimed::<M>(site, status, &deployment_id)
            && (!site.is_guest()
                || object.external_name().is_ok_and(|name| name == site.identity.external_name));
        match found {
            Some(Found { owner, .. }) if is_ours(owner.as_ref(), &site.identity, is_claimed) => {
                site.pass.check_is_current().await?;
                M::delete(site).await
            }
            _ => Ok(()),
        }
    }
}

/// The tenant's id, and the thing if it is there.
async fn look<M: Managed>(
    site: &mut Site<'_>,
    status: &ManagedStatus,
) -> Result<(String, Option<Found<M::State>>), Failure> {
    let deployment_id = site.session.info().await?.0.deployment_id.clone();
    if deployment_id.is_empty() {
        return Err(Failure::new(Class::Race, "Unreachable", "MinIO is still starting"));
    } else if status.deployment_id != deployment_id {
        site.recorded = AtProvider::default();
    }
    Ok((deployment_id, M::observe(site).await?))
}

/// A guest's claim to a shared name ends once the thing has been marked: one with no mark may
/// since have been made by an administrator.
fn is_claimed<M: Managed>(site: &Site<'_>, status: &ManagedStatus, deployment_id: &str) -> bool {
    status.deployment_id == deployment_id
        && !(M::CLAIMS_FIRST && site.is_guest() && status.at_provider.is_some())
}

/// A thing with no mark is ours if we claimed it before it existed, or if its mark was removed.
fn is_ours(owner: Option<&Key>, identity: &Identity, is_claimed: bool) -> bool {
    owner.map_or(is_claimed, |owner| *owner == identity.owner)
}

fn settled_name<M: Managed>(object: &M, status: &ManagedStatus) -> Result<String, Failure> {
    let (name, claimed) = (object.external_name()?, &status.external_name);
    if status.deployment_id.is_empty() || *claimed == name {
        return Ok(name);
    }
    let message = format!(
        "its name in MinIO cannot change from {claimed} to {name}; undo that, and create another object"
    );
    Err(Failure::invalid("InvalidSpec", message))
}

pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Failure {
    Failure::invalid("InvalidSpec", format!("{field}: {problem}"))
}
