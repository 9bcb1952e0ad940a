//! The writes that make an object comply.

use std::time::Instant;

use common::{
    api::{ApiError, Key, Kind},
    cache::{Cache, ReadError},
    objects::{
        prune::{Consent, Deletion, Wanted, prune},
        text::some_of,
        write,
    },
    reconcile::{Class, Failure, is_paused},
};
use kube::core::{DynamicObject, ObjectMeta};

use super::{
    api::{ComplianceType, ConfigurationPolicy, ObjectTemplate, Recreate},
    cluster::{Live, Object},
    compare::{Comparer, Comparison, Repair, dry_run_failed},
    entries::Entries,
    evaluate::Observed,
    fights::{Fights, Writer},
    finding::{Finding, Verdict},
    inventory::{Inventory, Records},
    problem::{Problem, UPDATE_ERROR, of_the_policy},
    targets::Header,
};

/// What enforcing one policy needs.
pub struct Enforcement<'a> {
    pub policy: &'a ConfigurationPolicy,
    pub fights: &'a Fights,
    pub inventory: &'a mut Inventory,
    pub records: &'a Records,
}

/// Enforces one entry.
pub struct Enforcer<'a> {
    live: &'a Live<'a>,
    fights: &'a Fights,
    inventory: &'a Inventory,
    writer: Writer,
    recreate: Recreate,
}

impl Enforcement<'_> {
    /// Puts on record what the entry may be about to create or replace.
    pub async fn prepare<'a>(
        &'a mut self,
        live: &'a Live<'a>,
        kind: &Kind,
        entries: &Entries<'_>,
        index: usize,
        observed: &[Observed],
    ) -> Result<Enforcer<'a>, Problem> {
        let wants = |entry: &&ObjectTemplate| entry.compliance_type != ComplianceType::MustNotHave;
        let entry = entries.list.get(index).filter(wants);
        let recreate = entry.and_then(|entry| entry.recreate_option).unwrap_or(Recreate::None);
        let mut is_news = false;
        for Observed { key, live, .. } in observed.iter().filter(|_| entry.is_some()) {
            match live {
                Ok(None) => is_news |= self.inventory.expect(kind, key),
                Ok(Some(live)) if recreate != Recreate::None => {
                    is_news |= self.inventory.see(kind, &live.metadata)
                }
                _ => {}
            }
        }
        if is_news && self.policy.prunes() {
            // With the later entries' objects too, so that a long policy needs one write for all.
            let later = entries.list.iter().skip(index).filter(wants);
            for header in later.filter_map(|entry| {
                Header::read(&entry.object_definition, entries.may_hold_templates, "").ok()
            }) {
                header
                    .literal_id()
                    .into_iter()
                    .for_each(|id| self.inventory.expect_later(id, header.api_version));
            }
            let saved = self.records.save(live.own, self.policy, self.inventory).await;
            saved.map_err(|failure| {
                Problem::of_request("api error", "Error recording what the policy creates", failure)
            })?;
        }
        let writer = Writer {
            policy: Key::of(&self.policy.metadata),
            generation: self.policy.metadata.generation,
            entry: index,
        };
        Ok(Enforcer { live, fights: self.fights, inventory: self.inventory, writer, recreate })
    }
}

impl Enforcer<'_> {
    pub async fn create(&self, finding: &mut Finding, comparer: &Comparer<'_>) {
        if self.holds_back(finding) {
            return;
        }
        finding.before = Some(Verdict::Missing);
        match self.send_create(finding).await {
            Ok(created) => {
                self.wrote(finding, None, &created, comparer);
                let has_status = finding.definition.body.contains_key("status");
                finding.verdict = if has_status { Verdict::CreatedUnchecked } else { Verdict::Created };
            }
            Err(error) => {
                let problem = self.creation_failed(finding, error).await;
                finding.fail(problem);
            }
        }
    }

    async fn creation_failed(&self, finding: &Finding, error: ReadError) -> Problem {
        const REASON: &str = "K8s creation error";
        let message = format!("{} is missing, and cannot be created, reason: `{error}`", finding.described());
        let Some(namespace) = finding.key.namespace.as_deref() else { return failed(REASON, message, error) };
        // Reading the namespace wakes the policy when it comes or goes.
        match (&error, self.live.namespace(namespace).await) {
            (ReadError::Api(ApiError::NotFound(_)), Ok(None)) => {
                Problem::error(Class::Blocked, REASON, message)
            }
            (ReadError::Api(ApiError::Conflict(_)), Ok(Some(going)))
                if going.metadata.deletion_timestamp.is_some() =>
            {
                Problem::harmless(REASON, message)
            }
            _ => failed(REASON, message, error),
        }
    }

    /// It complies once the request is accepted, however long the object takes to go.
    pub async fn delete(&self, finding: &mut Finding, live: &Object) {
        finding.verdict = Verdict::WronglyPresent;
        if live.metadata.deletion_timestamp.is_some() {
            finding.verdict = Verdict::Deleted;
        } else if !is_paused(&live.metadata) && !self.holds_back(finding) {
            match self.send_delete(finding, &live.metadata).await {
                Ok(()) => {
                    self.fights.wrote(finding.id(), &self.writer, Some(&live.metadata), None, Instant::now());
                    (finding.verdict, finding.written) = (Verdict::Deleted, true);
                }
                Err(failure) => {
                    let message =
                        format!("{} exists, and cannot be deleted, reason: `{failure}`", finding.described());
                    finding.fail(failed("K8s deletion error", message, failure));
                }
            }
        }
    }

    pub async fn repair(
        &self,
        finding: &mut Finding,
        live: &Object,
        repair: Repair,
        comparer: &Comparer<'_>,
    ) {
        let described = finding.described();
        let written = match (repair, self.recreate) {
            (Repair::None, _) => return,
            _ if is_paused(&live.metadata) || self.holds_back(finding) => return,
            (Repair::Refused(cause), _) => Err(dry_run_failed(&finding.key, ApiError::Refused(cause))),
            (Repair::Recreate, Recreate::None) => {
                let message = format!(
                    "{described} cannot be updated, likely due to immutable fields not matching, \
                     you may set spec[\"object-templates\"][].recreateOption to recreate the object"
                );
                Err(Problem::error(Class::Blocked, UPDATE_ERROR, message))
            }
            (Repair::Recreate, _) | (Repair::Update(_), Recreate::Always) => {
                self.recreate(finding, live).await
            }
            (Repair::Update(update), _) => {
                finding.before = Some(Verdict::Differs);
                let updated = write::replace(&self.live.pass, &self.cache(finding), &update).await;
                updated.map_err(|error| {
                    failed(
                        UPDATE_ERROR,
                        format!("{described} failed to update with the error `{error}`"),
                        error,
                    )
                })
            }
        };
        match written {
            Ok(written) => {
                let complies = self.wrote(finding, Some(&live.metadata), &written, comparer);
                finding.verdict = if complies { Verdict::Updated } else { Verdict::Differs };
            }
            Err(problem) => finding.fail(problem),
        }
    }

    async fn recreate(&self, finding: &mut Finding, live: &Object) -> Result<Object, Problem> {
        finding.before = Some(Verdict::Differs);
        let described = finding.described();
        let not_recreated = |error: ReadError| {
            failed(UPDATE_ERROR, format!("{described} failed to recreate with the error `{error}`"), error)
        };
        if live.metadata.deletion_timestamp.is_none() {
            let replacement = self.marked(finding).map_err(not_recreated)?;
            match write::try_create(&self.live.pass, &self.cache(finding), &replacement).await {
                // The server looks for a namesake last, once validation and admission have agreed.
                Err(ApiError::Conflict(cause)) if cause.ends_with("already exists") => {}
                tried => tried.map_err(|error| not_recreated(error.into()))?,
            }
            self.send_delete(finding, &live.metadata).await.map_err(|failure| {
                failed(
                    UPDATE_ERROR,
                    format!("{described} failed to delete when recreating with the error {failure}"),
                    failure,
                )
            })?;
            finding.written = true;
        }
        match self.send_create(finding).await {
            Err(ReadError::Api(ApiError::Conflict(cause))) if cause.ends_with("already exists") => {
                let message = format!(
                    "{described} timed out waiting for the object to delete during recreate, will retry on the next policy evaluation"
                );
                Err(Problem::error(Class::Transient, UPDATE_ERROR, message))
            }
            created => created.map_err(not_recreated),
        }
    }

    /// The marks are in the create request itself, so that no crash can lose them.
    fn marked(&self, finding: &Finding) -> Result<DynamicObject, ReadError> {
        let instance = finding.definition.instantiate(&finding.kind, &finding.key);
        let mut object = instance.map_err(|error| ApiError::Refused(error.to_string()))?;
        self.inventory.mark(&finding.id(), &mut object.metadata, self.recreate != Recreate::None);
        Ok(object)
    }

    async fn send_create(&self, finding: &Finding) -> Result<Object, ReadError> {
        write::create(&self.live.pass, &self.cache(finding), &self.marked(finding)?).await
    }

    /// The policy asks for this very object to go.
    async fn send_delete(&self, finding: &Finding, live: &ObjectMeta) -> Result<(), Failure> {
        let consent = Consent::Recorded { uid: live.uid.as_deref().unwrap_or_default() };
        prune(&self.live.pass, &Wanted::nothing(), Vec::from_iter(Deletion::of(&finding.kind, live, consent)))
            .await
    }

    /// Returns whether the object now complies.
    fn wrote(
        &self,
        finding: &mut Finding,
        before: Option<&ObjectMeta>,
        after: &Object,
        comparer: &Comparer<'_>,
    ) -> bool {
        self.fights.wrote(finding.id(), &self.writer, before, Some(&after.metadata), Instant::now());
        let comparison = comparer.after_write(after);
        (finding.live, finding.written) = (Some(after.clone()), true);
        finding.after_dry_run = matches!(comparison, Comparison::Matches { after_dry_run: true });
        let complies = matches!(comparison, Comparison::Matches { .. });
        comparer.remember(after, comparison);
        complies
    }

    fn holds_back(&self, finding: &mut Finding) -> bool {
        let rivals = self.fights.rivals(&finding.id(), &self.writer.policy, Instant::now());
        if !rivals.is_empty() {
            let message = format!(
                "{} is left as it is, because policy {} undoes every change; make them agree",
                finding.described(),
                some_of(&rivals, 5)
            );
            finding.fail(Problem::error(Class::Blocked, "Policy conflict", message));
        }
        !rivals.is_empty()
    }

    fn cache(&self, finding: &Finding) -> Cache<DynamicObject> {
        self.live.cache(&finding.kind)
    }
}

fn failed(reason: &'static str, message: String, cause: impl Into<Failure>) -> Problem {
    Problem::error(of_the_policy(cause.into()).class, reason, message)
}
