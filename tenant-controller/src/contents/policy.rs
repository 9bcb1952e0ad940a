//! An AccessPolicy is one named policy, whose id says whose it is.

use std::collections::BTreeSet;

use common::{
    objects::text::digest,
    reconcile::{Failure, Progress},
};
use serde_json::Value;

use super::{
    api::{AccessPolicy, Grant, Management, ManagementPolicy},
    grants,
    identity::{EXTERNAL_NAME, chosen_or_generated_name, is_guest, mark, marked_owner},
    managed::{Found, Managed, Site, invalid},
    references::{Allowed, Resolver},
};
use crate::minio::policy::{Document, Statement};

/// MinIO would let them be overwritten.
const BUILT_IN: [&str; 5] = ["consoleAdmin", "diagnostics", "readonly", "readwrite", "writeonly"];
/// MinIO's own limit.
const MOST_BYTES: usize = 20 << 10;

impl Managed for AccessPolicy {
    type Inputs = Allowed<Statement>;
    type State = Document;

    fn management(&self) -> &Management {
        &self.spec.management
    }

    fn external_name(&self) -> Result<String, Failure> {
        let name = chosen_or_generated_name(&self.metadata, self.management())?;
        if BUILT_IN.contains(&name.as_str())
            && self.management().management_policy != ManagementPolicy::Observe
        {
            return Err(invalid(
                EXTERNAL_NAME,
                format!("{name} is built in; set spec.managementPolicy to Observe"),
            ));
        }
        Ok(name)
    }

    fn check_complete(allowed: &Allowed<Statement>) -> Result<(), Failure> {
        allowed.check_resolved()
    }

    async fn resolve(&self, resolver: &Resolver<'_>) -> Result<Allowed<Statement>, Failure> {
        match (self.spec.grants.as_slice(), &self.spec.document) {
            ([], Some(_)) if is_guest(&self.metadata, self.management()) => {
                Err(invalid("spec.document", "only the Tenant's own namespace may have one; use spec.grants"))
            }
            ([], Some(document)) => {
                Ok(Allowed::new(read(document).map_err(|error| invalid("spec.document", error))?.statements))
            }
            (grants @ [_, ..], None) => {
                let (mut allowed, buckets) = (Allowed::new([]), &resolver.contents.references.buckets);
                for (index, Grant { bucket_ref, prefix, access }) in grants.iter().enumerate() {
                    check_prefix(prefix)
                        .map_err(|problem| invalid(&format!("spec.grants[{index}].prefix"), problem))?;
                    let bucket = resolver
                        .external_name(&format!("spec.grants[{index}].bucketRef"), buckets, bucket_ref)
                        .await?;
                    allowed.add(bucket, |bucket| grants::statements(&bucket, prefix, *access));
                }
                Ok(allowed)
            }
            _ => Err(invalid("spec", "set either grants or document")),
        }
    }

    async fn observe(site: &mut Site<'_>) -> Result<Option<Found<Document>>, Failure> {
        let found = site.session.client.policy(&site.identity.external_name).await?;
        Ok(found.map(|state| Found { owner: marked_owner(&state.id), state }))
    }

    async fn create(site: &mut Site<'_>, allowed: &Allowed<Statement>) -> Result<Document, Failure> {
        put(site, &grants::document(&mark(&site.identity.owner), allowed.given(&BTreeSet::new()))).await
    }

    async fn update(
        site: &mut Site<'_>,
        allowed: &Allowed<Statement>,
        found: Document,
    ) -> Result<Progress, Failure> {
        let wanted = grants::document(&mark(&site.identity.owner), allowed.given(&found.statements));
        if found != wanted && site.recorded.respelling != respelling(&wanted, &found) {
            put(site, &wanted).await?;
        }
        Ok(Progress::Ready(format!("policy {} is in force", site.identity.external_name)))
    }

    async fn delete(site: &mut Site<'_>) -> Result<(), Failure> {
        Ok(site.session.client.remove_policy(&site.identity.external_name).await?)
    }
}

/// Returns it as it is stored.
async fn put(site: &mut Site<'_>, document: &Document) -> Result<Document, Failure> {
    let (client, name) = (&site.session.client, &site.identity.external_name);
    if document.to_string().len() > MOST_BYTES {
        return Err(invalid("spec", "MinIO takes a policy of at most 20 KiB; split it"));
    }
    for bucket in BTreeSet::from_iter(document.statements.iter().flat_map(Statement::buckets)) {
        grants::check_is_held(site, bucket).await?;
    }
    client
        .put_policy(name, document)
        .await
        .map_err(|error| Failure::from(error).context("cannot write the policy"))?;
    let stored = client.policy(name).await?.unwrap_or_else(|| document.clone());
    site.recorded.respelling = respelling(document, &stored);
    Ok(stored)
}

/// MinIO has its own way to write an address or a time in a condition.
fn respelling(wanted: &Document, stored: &Document) -> Option<String> {
    (wanted != stored).then(|| digest(format!("{wanted}{stored}")))
}

fn read(document: &Value) -> serde_json::Result<Document> {
    match document {
        Value::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')),
        object => serde_json::from_value(object.clone()),
    }
}

/// In a policy, these would be wildcards and variables.
fn check_prefix(prefix: &str) -> Result<(), &'static str> {
    match prefix.contains(['*', '?', '$'])
        || prefix.starts_with('/')
        || prefix.split('/').any(|part| part == "..")
    {
        true => Err("it is plain text, such as reports/; leave out *, ?, $, .. and a leading /"),
        false => Ok(()),
    }
}
