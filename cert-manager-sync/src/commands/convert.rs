//! trust-manager's Bundles, as TrustBundles that adopt the same copies.

use anyhow::{Context, ensure};
use clap::Args;
use common::objects::{
    manifests::{self, Files},
    metadata::Map,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{CustomResource, ResourceExt};
use serde::{Deserialize, Serialize};

use crate::{
    api::{self, Layout, Namespaces, Objects, TrustBundle},
    validate::{self, validate},
};

#[derive(Args, Debug)]
pub struct Convert {
    #[command(flatten)]
    files: Files,

    /// trust-manager's --trust-namespace, where its sources are
    #[arg(long, value_name = "NAME", default_value = "cert-manager", value_parser = validate::name)]
    trust_namespace: String,

    /// trust-manager's --target-namespaces, if it had that flag
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    target_namespaces: Vec<String>,

    /// trust-manager ran with --filter-expired-certificates
    #[arg(long)]
    filter_expired_certificates: bool,
}

#[derive(CustomResource, Clone, Debug, Default, Serialize, Deserialize)]
#[kube(group = "trust.cert-manager.io", version = "v1alpha1", kind = "Bundle", schema = "disabled")]
#[kube(status = "AnyStatus")]
#[serde(default)]
struct BundleSpec {
    sources: Vec<Source>,
    target: Target,
}

type AnyStatus = serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    config_map: Option<SourceObjects>,
    secret: Option<SourceObjects>,
    in_line: Option<String>,
    #[serde(rename = "useDefaultCAs")]
    use_default_cas: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SourceObjects {
    name: Option<String>,
    selector: Option<LabelSelector>,
    key: Option<String>,
    include_all_keys: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    config_map: Option<Template>,
    secret: Option<Template>,
    additional_formats: Formats,
    namespace_selector: Option<LabelSelector>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Template {
    key: String,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: Map,
    annotations: Map,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Formats {
    jks: Option<Store>,
    pkcs12: Option<Store>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Store {
    key: String,
    password: Option<String>,
    profile: Option<String>,
}

impl Convert {
    pub fn run(&self) -> anyhow::Result<String> {
        let warn = |warning| eprintln!("warning: {warning}");
        let mut unknown = Vec::new();
        let bundles = manifests::of_kind::<Bundle>(&self.files.read()?, &mut |field| unknown.push(field))?;
        // Without its misspelt selector, a Bundle would go to every namespace.
        ensure!(unknown.is_empty(), "{}; correct it first", unknown.join("; "));
        ensure!(!bundles.is_empty(), "the files hold no Bundle of trust.cert-manager.io");
        let mut converted = Vec::new();
        for bundle in bundles {
            let (name, spec) = (bundle.name_any(), self.spec(&bundle.spec));
            validate(&name, &spec, "").with_context(|| format!("Bundle {name} does not convert"))?;
            if spec.sources.iter().any(|source| source.system_roots) {
                warn(format!(
                    "Bundle {name}: useDefaultCAs becomes the roots in cert-manager-sync's image, which may differ"
                ));
            }
            if bundle
                .spec
                .target
                .additional_formats
                .pkcs12
                .iter()
                .any(|store| store.password.as_ref().is_some_and(|p| !p.is_empty()))
            {
                warn(format!(
                    "Bundle {name}: the PKCS#12 store gets a SHA-256 checksum whatever its profile, which Java reads from 8u301"
                ));
            }
            converted.push(TrustBundle::new(&name, spec));
        }
        manifests::to_yaml(&converted)
    }

    fn spec(&self, BundleSpec { sources, target }: &BundleSpec) -> api::BundleSpec {
        let store = |store: &Option<Store>| {
            store.clone().map(|Store { key, password, .. }| api::Store { key, password })
        };
        let layout = |Template { key, metadata }: Template| Layout {
            keys: vec![key],
            pkcs12: store(&target.additional_formats.pkcs12),
            jks: store(&target.additional_formats.jks),
            labels: metadata.labels,
            annotations: metadata.annotations,
        };
        let selector =
            target.namespace_selector.clone().filter(|selector| *selector != LabelSelector::default());
        let names = match self.target_namespaces.as_slice() {
            [] if selector.is_none() => vec!["*".to_owned()],
            names => names.to_vec(),
        };
        api::BundleSpec {
            sources: sources
                .iter()
                .filter(|source| source.use_default_cas != Some(false))
                .map(|source| self.source(source))
                .collect(),
            target: api::Target {
                name: None,
                namespaces: Namespaces { names, selector, with_tenant: false },
                secret: target.secret.clone().map(layout),
                config_map: target.config_map.clone().map(layout),
                adopt: true,
            },
            drop_expired: self.filter_expired_certificates,
            ..api::BundleSpec::default()
        }
    }

    fn source(&self, source: &Source) -> api::Source {
        let objects = |given: SourceObjects| Objects {
            namespace: self.trust_namespace.clone(),
            name: given.name,
            prefix: None,
            selector: given.selector,
            keys: if given.include_all_keys { vec!["*".to_owned()] } else { given.key.into_iter().collect() },
        };
        api::Source {
            // To trust-manager, a selector that matches nothing is no fault.
            optional: [&source.secret, &source.config_map]
                .into_iter()
                .flatten()
                .any(|given| given.selector.is_some()),
            secret: source.secret.clone().map(objects),
            config_map: source.config_map.clone().map(objects),
            inline: source.in_line.clone(),
            cluster_ca: false,
            system_roots: source.use_default_cas == Some(true),
        }
    }
}
