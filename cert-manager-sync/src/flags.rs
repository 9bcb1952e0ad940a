//! A TrustBundle's spec from flags, so that no CRD is needed.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use common::objects::manifests::read_limited;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::{
    api::{BundleSpec, DeletionPolicy, Layout, Namespaces, Objects, Rotation, Source, Store, Target},
    sources::Holder,
    validate::{self, Valid},
};

const DEFAULT_SOURCE: &str = "minio-operator/operator-ca-tls";

#[derive(Args, Debug)]
#[command(next_help_heading = "Bundle")]
pub struct BundleFlags {
    /// NS/NAME, NS/PREFIX* or NS/LABEL=VALUE[,...] of Secrets, or of ConfigMaps after `configmap:`;
    /// repeatable [default: minio-operator/operator-ca-tls, if no source is given]
    #[arg(long = "source", env = "BALLAST_SOURCE", value_name = "NS/NAME", value_delimiter = ' ', value_parser = source)]
    sources: Vec<Source>,

    /// Like --source, for objects that may be absent
    #[arg(long = "optional-source", env = "BALLAST_OPTIONAL_SOURCE", value_name = "NS/NAME", value_delimiter = ' ', value_parser = source)]
    optional_sources: Vec<Source>,

    /// Key to read in the sources, or * for all; repeatable [default: public.crt, tls.crt, ca.crt]
    #[arg(long = "source-key", env = "BALLAST_SOURCE_KEY", value_name = "KEY", value_delimiter = ',')]
    source_keys: Vec<String>,

    /// File of PEM certificates to add, read at start; repeatable
    #[arg(long = "source-file", env = "BALLAST_SOURCE_FILE", value_name = "FILE")]
    source_files: Vec<PathBuf>,

    /// Add the cluster's own CA
    #[arg(long, env = "BALLAST_CLUSTER_CA")]
    cluster_ca: bool,

    /// Add this system's public roots
    #[arg(long, env = "BALLAST_SYSTEM_ROOTS")]
    system_roots: bool,

    /// Name of each copy
    #[arg(long, env = "BALLAST_TARGET_NAME", value_name = "NAME", default_value = "operator-ca-bundle", value_parser = validate::name)]
    target_name: String,

    /// Kind of each copy; repeatable
    #[arg(
        long = "target-kind",
        env = "BALLAST_TARGET_KIND",
        value_name = "KIND",
        default_value = "secret",
        value_delimiter = ','
    )]
    target_kinds: Vec<Holder>,

    /// Key that holds the bundle in PEM; repeatable [default: public.crt, tls.crt, ca.crt]
    #[arg(long = "target-key", env = "BALLAST_TARGET_KEY", value_name = "KEY", value_delimiter = ',')]
    target_keys: Vec<String>,

    /// Add a PKCS#12 trust store under this key
    #[arg(long, env = "BALLAST_PKCS12_KEY", value_name = "KEY")]
    pkcs12_key: Option<String>,

    /// Add a Java trust store under this key
    #[arg(long, env = "BALLAST_JKS_KEY", value_name = "KEY")]
    jks_key: Option<String>,

    /// Password of the stores [default: none for PKCS#12, changeit for JKS]
    #[arg(long, env = "BALLAST_STORE_PASSWORD", value_name = "TEXT", hide_env_values = true)]
    store_password: Option<String>,

    /// Namespace that gets a copy, with *, ? and [a-z]; repeatable [default: those with a Tenant]
    #[arg(
        long = "target-namespace",
        env = "BALLAST_TARGET_NAMESPACE",
        value_name = "NAME",
        value_delimiter = ','
    )]
    target_namespaces: Vec<String>,

    /// Labels of the namespaces that get a copy
    #[arg(long, env = "BALLAST_TARGET_NAMESPACE_SELECTOR", value_name = "LABEL=VALUE,...", value_parser = labels)]
    target_namespace_selector: Option<LabelSelector>,

    /// Take over objects of the target's name that someone else made
    #[arg(long, env = "BALLAST_ADOPT")]
    adopt: bool,

    /// How long a renewed CA stays, such as 720h [default: until it expires]
    #[arg(long, env = "BALLAST_KEEP_RENEWED", value_name = "DURATION", value_parser = duration)]
    keep_renewed: Option<String>,

    /// How long any other CA stays after it leaves its source [default: 24h]
    #[arg(long, env = "BALLAST_KEEP_REMOVED", value_name = "DURATION", value_parser = duration)]
    keep_removed: Option<String>,

    /// Leave out the certificate with this SHA-256 fingerprint at once; repeatable
    #[arg(long = "drop", env = "BALLAST_DROP", value_name = "SHA256", value_delimiter = ',', value_parser = fingerprint)]
    dropped: Vec<String>,

    /// Leave out expired certificates, unless no other is left
    #[arg(long, env = "BALLAST_DROP_EXPIRED")]
    drop_expired: bool,
}

impl BundleFlags {
    /// Whether the user asked for this bundle, and did not merely leave the defaults.
    pub fn is_explicit(&self) -> bool {
        self.has_sources() || !self.for_tenants()
    }

    fn has_sources(&self) -> bool {
        self.sources.len() + self.optional_sources.len() + self.source_files.len() > 0
            || self.cluster_ca
            || self.system_roots
    }

    fn for_tenants(&self) -> bool {
        self.target_namespaces.is_empty() && self.target_namespace_selector.is_none()
    }

    pub fn validate(&self) -> anyhow::Result<Valid> {
        let store = |key: &Option<String>| {
            key.clone().map(|key| Store { key, password: self.store_password.clone() })
        };
        let layout = Layout {
            keys: self.target_keys.clone(),
            pkcs12: store(&self.pkcs12_key),
            jks: store(&self.jks_key),
            ..Layout::default()
        };
        let layout_for = |holder| self.target_kinds.contains(&holder).then(|| layout.clone());
        let spec = BundleSpec {
            sources: self.all_sources()?,
            target: Target {
                name: Some(self.target_name.clone()),
                namespaces: Namespaces {
                    names: self.target_namespaces.clone(),
                    selector: self.target_namespace_selector.clone(),
                    with_tenant: self.for_tenants(),
                },
                secret: layout_for(Holder::Secret),
                config_map: layout_for(Holder::ConfigMap),
                adopt: self.adopt,
            },
            rotation: Rotation {
                keep_renewed: self.keep_renewed.clone(),
                keep_removed: self.keep_removed.clone(),
            },
            drop_expired: self.drop_expired,
            deletion_policy: DeletionPolicy::Keep,
        };
        let valid =
            validate::validate(&format!("flags.{}", self.target_name), &spec, &self.dropped.join(","));
        valid.context("the flags do not describe a bundle")
    }

    fn all_sources(&self) -> anyhow::Result<Vec<Source>> {
        let mut sources = self.sources.clone();
        if !self.has_sources() {
            sources.extend(source(DEFAULT_SOURCE));
        }
        sources.extend(self.optional_sources.iter().map(|given| Source { optional: true, ..given.clone() }));
        for objects in
            sources.iter_mut().filter_map(|source| source.secret.as_mut().or(source.config_map.as_mut()))
        {
            objects.keys.clone_from(&self.source_keys);
        }
        for file in &self.source_files {
            let read = || anyhow::Ok(common::pki::read(&read_limited(file)?)?.certificates);
            let certificates = read().with_context(|| format!("--source-file {}", file.display()))?;
            sources.push(Source {
                inline: Some(certificates.iter().map(|c| c.to_pem()).collect()),
                ..Source::default()
            });
        }
        sources.extend(self.cluster_ca.then(|| Source { cluster_ca: true, ..Source::default() }));
        sources.extend(self.system_roots.then(|| Source { system_roots: true, ..Source::default() }));
        Ok(sources)
    }
}

fn source(text: &str) -> Result<Source, String> {
    let (kind, path) = text.split_once(':').unwrap_or(("secret", text));
    let (namespace, pick) = path.split_once('/').ok_or("write it as NS/NAME")?;
    let mut objects = Objects { namespace: validate::name(namespace)?, ..Objects::default() };
    match pick.strip_suffix('*') {
        Some(prefix) => objects.prefix = Some(prefix.to_owned()),
        None if pick.contains('=') => objects.selector = Some(labels(pick)?),
        None => objects.name = Some(validate::name(pick)?),
    }
    match kind {
        "secret" => Ok(Source { secret: Some(objects), ..Source::default() }),
        "configmap" => Ok(Source { config_map: Some(objects), ..Source::default() }),
        _ => Err("the kind before the colon must be secret or configmap".to_owned()),
    }
}

fn labels(text: &str) -> Result<LabelSelector, String> {
    let pair = |pair: &str| match pair.trim().split_once('=') {
        Some((key, value)) if !key.is_empty() && !key.ends_with('!') && !value.contains('=') => {
            Ok((key.to_owned(), value.to_owned()))
        }
        _ => Err("write labels as LABEL=VALUE, separated by commas".to_owned()),
    };
    Ok(LabelSelector {
        match_labels: Some(text.split(',').map(pair).collect::<Result<_, _>>()?),
        match_expressions: None,
    })
}

fn duration(text: &str) -> Result<String, String> {
    validate::duration(&Some(text.to_owned())).map(|_| text.to_owned())
}

fn fingerprint(text: &str) -> Result<String, String> {
    validate::fingerprints(text).map(|_| text.to_owned())
}
