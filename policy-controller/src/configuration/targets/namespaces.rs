//! What a policy's `namespaceSelector` selects.

use common::{
    objects::namespaces::{InvalidSelection, Selection},
    reconcile::Class,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::ResourceExt;

use crate::configuration::{
    api::{ConfigurationPolicy, TerminatingInclusion},
    cluster::Cluster,
    evaluate::{Settings, Terminating},
    problem::Problem,
};

const REASON: &str = "namespaceSelector error";
const CONTEXT: &str = "Error filtering namespaces with provided namespaceSelector";

/// `None` for a policy that says nothing about what to include.
pub async fn selected_namespaces(
    policy: &ConfigurationPolicy,
    cluster: &Cluster<'_>,
    settings: &Settings,
) -> Result<Option<Vec<String>>, Problem> {
    let Some(selector) = &policy.spec.namespace_selector else { return Ok(None) };
    let by_label = selector.match_labels.is_some() || selector.match_expressions.is_some();
    let include = match selector.include.as_slice() {
        [] if by_label => &["*".to_owned()],
        [] => return Ok(None),
        include => include,
    };
    let labels = LabelSelector {
        match_labels: selector.match_labels.clone(),
        match_expressions: selector.match_expressions.clone(),
    };
    let selection = Selection::new(include, &selector.exclude, labels).map_err(|error| {
        Problem::error(
            Class::Invalid,
            REASON,
            match error {
                InvalidSelection::Pattern(_) => format!("{CONTEXT}: {error}"),
                _ => format!("{CONTEXT}: error parsing namespace LabelSelector: {error}"),
            },
        )
    })?;
    let takes_terminating = match selector.terminating_inclusion {
        Some(TerminatingInclusion::IfMatch) => true,
        Some(TerminatingInclusion::Never) => false,
        Some(TerminatingInclusion::Default) | None => settings.terminating == Terminating::IfMatch,
    };
    let namespaces = cluster
        .namespaces(selection.names())
        .await
        .map_err(|failure| Problem::of_request(REASON, CONTEXT, failure))?;
    if by_label && let Cluster::Live(live) = cluster {
        live.pass.note_chosen_among(&namespaces);
    }
    let selected = namespaces
        .iter()
        .filter(|found| selection.selects(found))
        .filter(|found| takes_terminating || found.metadata.deletion_timestamp.is_none());
    Ok(Some(selected.map(|found| found.name_any()).collect()))
}
