//! An AccessPolicy is one named policy, whose id says whose it is.

use std::collections::BTreeSet;

use common::{
    api::Key,
    reconcile::{Failure, Progress},
};
use serde_json::Value;

use super::{
    api::{AccessPolicy, Grant, Management, ManagementPolicy},
    grants,
    identity::{EXTERNAL_NAME, chosen_or_generated_name, is_guest, mark, marked_owner},
    managed::{Found, Managed, Site, invalid},
    references::{Resolver, all},
};
use crate::minio::policy::{Document, Statement};

/// MinIO would let them be overwritten.
const BUILT_IN: [&str; 5] = ["consoleAdmin", "diagnostics", "readonly", "readwrite", "writeonly"];
/// MinIO's own limit.
const MOST_BYTES: usize = 20 << 10;

impl Managed for AccessPolicy {
    type Inputs = Document;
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

    async fn resolve(&self, resolver: &Resolver<'_>) -> Result<Document, Failure> {
        let statements = match (self.spec.grants.as_slice(), &self.spec.document) {
            ([], Some(_)) if is_guest(&self.metadata, self.management()) => {
                return Err(invalid(
                    "spec.document",
                    "only the Tenant's own namespace may have one; use spec.grants",
                ));
            }
            ([], Some(document)) => {
                read(document).map_err(|error| invalid("spec.document", error))?.statements
            }
            (grants @ [_, ..], None) => {
                let mut resolved = Vec::new();
                for (index, grant) in grants.iter().enumerate() {
                    resolved.push(resolve_grant(resolver, &format!("spec.grants[{index}]"), grant).await);
                }
                all(resolved)?.into_iter().flatten().collect()
            }
            _ => return Err(invalid("spec", "set either grants or document")),
        };
        let document = Document::new(&mark(&Key::of(&self.metadata)), statements);
        if document.statements.is_empty() || document.to_string().len() > MOST_BYTES {
            return Err(invalid(
                "spec",
                "MinIO takes a policy of one statement to 20 KiB; split it, or fill it in",
            ));
        }
        Ok(document)
    }

    async fn observe(site: &mut Site<'_>) -> Result<Option<Found<Document>>, Failure> {
        let found = site.session.client.policy(&site.identity.external_name).await?;
        Ok(found.map(|state| Found { owner: marked_owner(&state.id), state }))
    }

    async fn create(site: &mut Site<'_>, wanted: &Document) -> Result<Document, Failure> {
        put(site, wanted).await.map(|()| wanted.clone())
    }

    async fn update(site: &mut Site<'_>, wanted: &Document, found: Document) -> Result<Progress, Failure> {
        if found != *wanted {
            put(site, wanted).await?;
        }
        Ok(Progress::Ready(format!("policy {} is as declared", site.identity.external_name)))
    }

    async fn delete(site: &mut Site<'_>) -> Result<(), Failure> {
        Ok(site.session.client.remove_policy(&site.identity.external_name).await?)
    }
}

async fn put(site: &Site<'_>, document: &Document) -> Result<(), Failure> {
    for bucket in BTreeSet::from_iter(document.statements.iter().flat_map(Statement::buckets)) {
        grants::check_is_held(site, bucket).await?;
    }
    let written = site.session.client.put_policy(&site.identity.external_name, document).await;
    written.map_err(|error| Failure::from(error).context("cannot write the policy"))
}

fn read(document: &Value) -> serde_json::Result<Document> {
    match document {
        Value::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')),
        object => serde_json::from_value(object.clone()),
    }
}

async fn resolve_grant(
    resolver: &Resolver<'_>,
    field: &str,
    grant: &Grant,
) -> Result<Vec<Statement>, Failure> {
    let Grant { bucket_ref, prefix, access } = grant;
    // In a policy they would be wildcards and variables.
    if prefix.contains(['*', '?', '$'])
        || prefix.starts_with('/')
        || prefix.split('/').any(|part| part == "..")
    {
        return Err(invalid(
            &format!("{field}.prefix"),
            "it is plain text, such as reports/; leave out *, ?, $, .. and a leading /",
        ));
    }
    let buckets = &resolver.contents.references.buckets;
    let bucket = resolver.external_name(&format!("{field}.bucketRef"), buckets, bucket_ref).await?;
    Ok(grants::statements(&bucket, prefix, *access))
}
