//! Reads a bundle's sources.

use std::{collections::BTreeMap, fmt, sync::OnceLock};

use common::{
    api::{ApiError, Key, Kind},
    cache::{Cached, Caches, ReadError, Watch},
    objects::metadata::label,
    pki::{self, Bundle, SourceError, Warning},
    process::Runtime,
    reconcile::{Failure, Pass},
};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Resource;

use crate::targets::{BUNDLE_LABEL, label_value};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    clap::ValueEnum,
)]
#[value(rename_all = "lower")]
pub enum Holder {
    Secret,
    ConfigMap,
}

impl Holder {
    pub fn kind(self) -> Kind {
        match self {
            Self::Secret => Kind::of::<Secret>(),
            Self::ConfigMap => Kind::of::<ConfigMap>(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pick {
    Name(String),
    Prefix(String),
    Labels(String),
}

pub enum Origin {
    Objects { holder: Holder, namespace: String, pick: Pick, keys: Vec<String> },
    Inline(String),
    ClusterCa,
    SystemRoots,
}

pub struct Source {
    pub origin: Origin,
    pub optional: bool,
}

/// Also a source's identity in the history, so it leaves out what an edit may change.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Objects { holder, namespace, pick: Pick::Name(name), .. } => {
                write!(f, "{holder:?} {namespace}/{name}")
            }
            Self::Objects { holder, namespace, pick: Pick::Prefix(prefix), .. } => {
                write!(f, "{holder:?} {namespace}/{prefix}*")
            }
            Self::Objects { holder, namespace, pick: Pick::Labels(labels), .. } => {
                write!(f, "{holder:?} {namespace}/{{{labels}}}")
            }
            Self::Inline(_) => f.write_str("inline"),
            Self::ClusterCa => f.write_str("clusterCA"),
            Self::SystemRoots => f.write_str("systemRoots"),
        }
    }
}

/// What one object of a source holds now.
pub struct Reading {
    pub source: String,
    /// `None` where the source is not made of objects, or none of them could be read.
    pub object: Option<String>,
    pub result: Result<Bundle, Failure>,
    pub warnings: Vec<String>,
}

/// A Secret or a ConfigMap.
pub trait Values: Cached + Resource<DynamicType = (), Scope: 'static> {
    fn values(&self) -> BTreeMap<&str, &[u8]>;
}

impl Values for Secret {
    fn values(&self) -> BTreeMap<&str, &[u8]> {
        self.data.iter().flatten().map(|(key, value)| (key.as_str(), value.0.as_slice())).collect()
    }
}

impl Values for ConfigMap {
    fn values(&self) -> BTreeMap<&str, &[u8]> {
        let binary = self.binary_data.iter().flatten().map(|(key, value)| (key.as_str(), value.0.as_slice()));
        self.data.iter().flatten().map(|(key, text)| (key.as_str(), text.as_bytes())).chain(binary).collect()
    }
}

/// One watch for each distinct source, so that nothing else in its namespace is held.
pub struct Sources {
    secrets: Caches<(String, Pick), Secret>,
    config_maps: Caches<(String, Pick), ConfigMap>,
    own_namespace: String,
    system_roots: OnceLock<Result<Bundle, Failure>>,
}

impl Sources {
    pub fn new(runtime: &Runtime) -> Self {
        let own_namespace = runtime.own_namespace().to_owned();
        Self {
            secrets: runtime.caches(),
            config_maps: runtime.caches(),
            own_namespace,
            system_roots: OnceLock::new(),
        }
    }

    pub async fn read(&self, pass: &Pass, source: &Source, bundle_id: &str) -> Vec<Reading> {
        let whole =
            |result, warnings| Reading { source: source.origin.to_string(), object: None, result, warnings };
        let read = match &source.origin {
            Origin::SystemRoots => {
                return vec![whole(self.system_roots.get_or_init(system_roots).clone(), Vec::new())];
            }
            Origin::Inline(pem) => {
                let (result, warnings) = read_values(
                    "the inline source",
                    &BTreeMap::from([("inline", pem.as_bytes())]),
                    &["inline"],
                );
                return vec![whole(result.map_err(Failure::from), warnings)];
            }
            Origin::ClusterCa => {
                let query =
                    Query { source, bundle_id, namespace: &self.own_namespace, keys: &["ca.crt".to_owned()] };
                query.read(pass, &self.config_maps, &Pick::Name("kube-root-ca.crt".to_owned())).await
            }
            Origin::Objects { holder, namespace, pick, keys } => {
                let query = Query { source, bundle_id, namespace, keys };
                match holder {
                    Holder::Secret => query.read(pass, &self.secrets, pick).await,
                    Holder::ConfigMap => query.read(pass, &self.config_maps, pick).await,
                }
            }
        };
        let failure = match read {
            Ok(readings) if !readings.is_empty() || source.optional => return readings,
            Ok(_) => {
                let reason = if matches!(source.origin, Origin::Objects { holder: Holder::Secret, .. }) {
                    "SecretMissing"
                } else {
                    "SourceMissing"
                };
                Failure::blocked(
                    reason,
                    format!("{} does not exist; create it, or make the source optional", source.origin),
                )
            }
            Err(ReadError::Api(ApiError::Refused(cause))) => {
                Failure::invalid("InvalidSpec", format!("{}: {cause}", source.origin))
            }
            Err(error) => Failure::from(error).context(&source.origin),
        };
        vec![whole(Err(failure), Vec::new())]
    }
}

struct Query<'a> {
    source: &'a Source,
    bundle_id: &'a str,
    namespace: &'a str,
    keys: &'a [String],
}

impl Query<'_> {
    async fn read<K: Values>(
        &self,
        pass: &Pass,
        caches: &Caches<(String, Pick), K>,
        pick: &Pick,
    ) -> Result<Vec<Reading>, ReadError> {
        let cache = caches.get(pass, (self.namespace.to_owned(), pick.clone()), || {
            let watch = Watch::all()
                .namespaces([self.namespace.to_owned()])
                .trimming(|object: &mut K| object.meta_mut().annotations = None);
            match pick.clone() {
                Pick::Name(name) => watch.named(&name),
                Pick::Labels(selector) => watch.labelled(selector),
                Pick::Prefix(prefix) => watch.keeping(move |object| {
                    object.meta().name.as_ref().is_some_and(|name| name.starts_with(&prefix))
                }),
            }
        });
        let reading = |object: &K| {
            let (name, values) = (format!("{} {}", K::kind(&()), Key::of(object.meta())), object.values());
            let keys = match self.keys.iter().any(|key| key == "*") {
                true => values.keys().copied().collect(),
                false => self.keys.iter().map(String::as_str).collect::<Vec<_>>(),
            };
            match read_values(&name, &values, &keys) {
                (Err(SourceError::NoKeys { .. }), _) if self.source.optional => None,
                (result, warnings) => {
                    let result = result.map_err(Failure::from);
                    Some(Reading {
                        source: self.source.origin.to_string(),
                        object: Some(name),
                        result,
                        warnings,
                    })
                }
            }
        };
        // Copies that feed each other would keep every certificate in them for ever.
        let is_left_out = |object: &K| {
            label(object.meta(), BUNDLE_LABEL)
                .is_some_and(|holder| !matches!(pick, Pick::Name(_)) || holder == label_value(self.bundle_id))
        };
        Ok(cache
            .all(pass)
            .await?
            .iter()
            .filter(|object| !is_left_out(object))
            .filter_map(|object| reading(object))
            .collect())
    }
}

fn read_values(
    name: &str,
    values: &BTreeMap<&str, &[u8]>,
    keys: &[&str],
) -> (Result<Bundle, SourceError>, Vec<String>) {
    let mut warnings = Vec::new();
    let mut warn = |key: &str, warning: Warning| warnings.push(format!("{name}, key {key}: {warning}"));
    let result = pki::read_keys(name, keys, |key| values.get(key).copied(), &mut warn).map(Bundle::anchors);
    if result.as_ref().is_ok_and(|bundle| !bundle.certificates().any(pki::Certificate::is_anchor)) {
        warnings.push(format!(
            "{name} holds no CA, so its certificate is trusted as a pin and renewing it will break that"
        ));
    }
    (result, warnings)
}

fn system_roots() -> Result<Bundle, Failure> {
    let found = rustls_native_certs::load_native_certs();
    let mut bundle = Bundle::default();
    let unreadable =
        |cause: String| Failure::blocked("CertificateUnreadable", format!("systemRoots: {cause}"));
    for der in &found.certs {
        bundle.extend(pki::read(der).map_err(|error| unreadable(error.to_string()))?.certificates);
    }
    match found.errors.first() {
        _ if !found.certs.is_empty() => Ok(bundle),
        Some(error) => Err(unreadable(error.to_string())),
        None => Err(unreadable("this system has none; point SSL_CERT_FILE at a bundle".to_owned())),
    }
}
