//! Runs templates on threads of their own, where a slow one delays nobody, and answers their lookups.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use common::{
    api::Key,
    reconcile::{Class, Failure},
};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{
    cluster::Cluster,
    definition::unmarked,
    mask::Secrets,
    problem::{Problem, TEMPLATE_ERROR, of_the_policy},
    template::{Context, LookupError, Lookups, Output, Query, Template},
};

/// A lookup may wait for the server, so many renderings are shared among a few threads.
const MOST_THREADS: usize = 8;
const FEWEST_FOR_A_THREAD: usize = 64;
/// For all the renderings of one entry.
const MOST_TIME: Duration = Duration::from_secs(120);
const MOST_MEBIBYTES: usize = 64;

pub struct Rendered {
    pub output: Output,
    pub secrets: Secrets,
}

type Question = (Query, oneshot::Sender<Result<Vec<Value>, LookupError>>);

struct Asker(mpsc::Sender<Question>);

impl Lookups for Asker {
    fn find(&self, query: &Query) -> Result<Vec<Value>, LookupError> {
        let (answer, answered) = oneshot::channel();
        drop(self.0.blocking_send((query.clone(), answer)));
        answered
            .blocking_recv()
            .unwrap_or_else(|_| Err(LookupError::Failed("the evaluation has stopped".to_owned())))
    }
}

/// One result for each context, in order.
pub async fn render(
    cluster: &Cluster<'_>,
    template: Template,
    mut contexts: Vec<Context>,
) -> Result<Vec<Rendered>, Problem> {
    let (template, total) = (Arc::new(template), contexts.len());
    let per_thread = total.div_ceil(MOST_THREADS).max(FEWEST_FOR_A_THREAD);
    let mut threads = Vec::new();
    while !contexts.is_empty() {
        let share: Vec<_> = contexts.drain(..per_thread.min(contexts.len())).collect();
        let most_bytes = (MOST_MEBIBYTES << 20) / total * share.len();
        threads.push(render_share(cluster, template.clone(), share, most_bytes));
    }
    let shares = futures::future::try_join_all(threads).await?;
    Ok(shares.into_iter().flatten().collect())
}

async fn render_share(
    cluster: &Cluster<'_>,
    template: Arc<Template>,
    contexts: Vec<Context>,
    most_bytes: usize,
) -> Result<Vec<Rendered>, Problem> {
    let (asker, mut questions) = mpsc::channel::<Question>(1);
    let thread =
        tokio::task::spawn_blocking(move || run(&template, &contexts, &Arc::new(Asker(asker)), most_bytes));
    // A template that fails by itself is tried again when something that it read changes.
    let mut class = Class::Blocked;
    while let Some((query, answer)) = questions.recv().await {
        let found = match look_up(cluster, &query).await.map_err(of_the_policy) {
            Ok(Some(objects)) => Ok(objects),
            Ok(None) => Err((Class::Refused, LookupError::NotServed)),
            Err(failure) => Err((failure.class, LookupError::Failed(failure.message))),
        };
        drop(answer.send(found.map_err(|(cause, error)| {
            class = cause;
            error
        })));
    }
    let crashed = |_| {
        Problem::error(
            Class::Fault,
            TEMPLATE_ERROR,
            "the template triggers a bug; the controller's log says where",
        )
    };
    thread.await.map_err(crashed)?.map_err(|message| Problem::error(class, TEMPLATE_ERROR, message))
}

fn run(
    template: &Template,
    contexts: &[Context],
    asker: &Arc<Asker>,
    most_bytes: usize,
) -> Result<Vec<Rendered>, String> {
    let (started, mut bytes) = (Instant::now(), 0);
    let render_one = |context: &Context| {
        let rendering = template.render(context, asker.clone());
        let mut secrets = Secrets::default();
        rendering.secrets.iter().for_each(|secret| secrets.add(secret));
        secrets.is_sensitive = rendering.is_sensitive;
        let output = rendering.output.map_err(|error| error.to_string())?;
        if let Output::Value(value) = &output {
            bytes += value.to_string().len();
        }
        if bytes > most_bytes || started.elapsed() > MOST_TIME {
            return Err(format!(
                "rendering the template for all of its objects takes more than {MOST_MEBIBYTES} MiB or {MOST_TIME:?}; \
                 split the policy"
            ));
        }
        Ok(Rendered { output, secrets })
    };
    contexts.iter().map(render_one).collect()
}

/// `None` if the kind is not served.
async fn look_up(cluster: &Cluster<'_>, query: &Query) -> Result<Option<Vec<Value>>, Failure> {
    let Some(kind) = cluster.kind(&query.api_version, &query.kind).await? else { return Ok(None) };
    if cluster.is_watched() && !kind.watchable {
        let message =
            "watch not supported on this resource - this template may require evaluationInterval to be set";
        return Err(Failure::blocked("Unwatchable", message));
    }
    let namespace = query.namespace.clone().filter(|_| kind.namespaced);
    let objects = match &query.name {
        Some(_) if kind.namespaced && namespace.is_none() => {
            return Err(Failure::blocked(
                "NoNamespace",
                format!("a {} is found by its namespace and name", kind.name()),
            ));
        }
        Some(name) => Vec::from_iter(cluster.get(&kind, &Key { namespace, name: name.clone() }).await?),
        None => cluster.list(&kind, namespace.as_deref(), &query.selector).await?,
    };
    Ok(Some(objects.iter().map(|object| unmarked(&kind, object).into()).collect()))
}
