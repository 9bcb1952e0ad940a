//! `virtualPatch`: canned policies for the pods that run an image with a known CVE.

use std::collections::BTreeMap;

use common::objects::{
    manifests,
    text::{digest, some_of},
};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    POD, TRIGGERS_NAME,
    api::{Generate, Rule, Spec, Target},
    object, rule,
};
use crate::intent::{
    catalog::{Action, Measure},
    engines::{
        GeneratedKind, Job, Output, Skip, kubearmor,
        network::{self, Traffic},
        only_blocks,
    },
};

/// A label on what Kyverno generates for us.
pub const PATCH_OF: &str = "ballast.dev/patch-of";
const TRIGGERS_LABELS: &str = "{{ request.object.metadata.labels || `{}` }}";
const DATA_KEY: &str = "vp.json";

/// The patches of the ConfigMap, or why there are none.
pub struct PatchData(Result<Vec<Image>, String>);

#[derive(Deserialize)]
struct Image {
    image: String,
    cves: Vec<Cve>,
}

#[derive(Deserialize)]
struct Cve {
    cve: String,
    virtual_patch: Vec<BTreeMap<Sort, Canned>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Karmor,
    Kyverno,
    Netpol,
}

#[derive(Deserialize)]
struct Canned {
    spec: Map<String, Value>,
}

impl PatchData {
    pub const CONFIG_MAP: &str = "virtual-patches";

    pub fn read(namespace: &str, found: Option<&ConfigMap>) -> Self {
        let name = format!("{DATA_KEY} in ConfigMap {namespace}/{}", Self::CONFIG_MAP);
        let text = found
            .and_then(|found| found.data.as_ref()?.get(DATA_KEY))
            .ok_or_else(|| format!("it needs {name}"));
        Self(text.and_then(|text| {
            let document = manifests::documents(&name, text.as_bytes())
                .map_err(|error| error.to_string())?
                .pop()
                .unwrap_or_default();
            let images: Vec<Image> =
                serde_path_to_error::deserialize(document).map_err(|error| format!("{name}: {error}"))?;
            // It goes into a JMESPath expression.
            let is_plain =
                |image: &str| image.chars().all(|c| c.is_ascii_alphanumeric() || "./:@_-".contains(c));
            match images.iter().find(|entry| !is_plain(&entry.image)) {
                Some(entry) => Err(format!("{name}: {:?} is not an image", entry.image)),
                None => Ok(images),
            }
        }))
    }
}

pub fn generate(job: &Job<'_>, cves: &[String]) -> Result<Output, Skip> {
    only_blocks(job, "a patch")?;
    let images = job.around.patches.0.as_ref().map_err(|why| Skip::KeepingTheLast(why.clone()))?;
    let mut output = Output::default();
    output.notes.extend(cves.is_empty().then(|| "the param cveList names no CVE".to_owned()));
    for (_, cve) in cves
        .iter()
        .enumerate()
        .filter(|(index, cve)| !cves.iter().take(*index).any(|earlier| earlier == *cve))
    {
        let known =
            images.iter().flat_map(|entry| entry.cves.iter().map(|known| (entry.image.as_str(), known)));
        let patches = known.filter(|(_, known)| known.cve.eq_ignore_ascii_case(cve));
        let mut counts = BTreeMap::<Sort, usize>::new();
        for (image, sort, canned) in patches.flat_map(|(image, known)| {
            known.virtual_patch.iter().flatten().map(move |(sort, canned)| (image, *sort, canned))
        }) {
            let count = counts.entry(sort).and_modify(|count| *count += 1).or_insert(1);
            let name = format!("{}-{cve}-{}-{count}", job.policy.name, format!("{sort:?}").to_lowercase());
            let patch = Patch { job, name: &name, image, spec: canned.spec.clone() };
            match match sort {
                Sort::Karmor => patch.for_kubearmor()?,
                Sort::Kyverno => Ok(patch.for_kyverno()),
                Sort::Netpol => patch.for_the_network(),
            } {
                Ok(spec) => output.objects.push(object(job, name, spec)),
                Err(why) => {
                    output.notes.push(format!("a patch for {} is left out: {why}", cve.to_uppercase()))
                }
            }
        }
        output
            .notes
            .extend(counts.is_empty().then(|| format!("there is no patch for {}", cve.to_uppercase())));
    }
    Ok(Output { falls_short: !output.notes.is_empty(), ..output })
}

struct Patch<'a> {
    job: &'a Job<'a>,
    name: &'a str,
    image: &'a str,
    spec: Map<String, Value>,
}

impl Patch<'_> {
    fn for_kubearmor(mut self) -> Result<Result<Value, String>, Skip> {
        if !kubearmor::ENGINE.is_among(self.job.around.engines) {
            return Ok(Err("KubeArmor is not there".to_owned()));
        }
        let mut selector = kubearmor::selector(self.job.pods, self.job.around.pods)?;
        let containers = format!(
            "[{{{{ request.object.spec.containers[?image=='{}'].name | join(',', @) }}}}]",
            self.image
        );
        selector.match_labels.insert("kubearmor.io/container.name".to_owned(), containers);
        self.spec.insert("selector".to_owned(), json!(selector));
        Ok(Ok(self.generating(&kubearmor::POLICY)))
    }

    fn for_the_network(mut self) -> Result<Value, String> {
        let spec = serde_json::from_value(self.spec.clone().into())
            .map_err(|error| format!("it is no NetworkPolicy: {error}"))?;
        let (mark, traffic) =
            (self.mark(), Traffic::read(&spec, self.job.policy.namespace.as_deref().unwrap_or_default()));
        let others: Vec<_> = network::neighbours(self.job)
            .filter(|other| other.is_opened_by(&traffic, &mark))
            .map(|other| other.policy.name_any())
            .collect();
        let blocking = self.job.intents.iter().filter(|intent| intent.action == Action::Block);
        let restricts_too = blocking
            .flat_map(|intent| &intent.measures)
            .any(|measure| matches!(measure, Measure::Restrict(theirs, _) if traffic.adds_to(theirs)));
        if restricts_too {
            return Err("its NetworkPolicy could open what another intent denies".to_owned());
        } else if !others.is_empty() {
            return Err(format!("its NetworkPolicy could open what {} denies", some_of(others, 3)));
        }
        // A NetworkPolicy cannot name a pod, so it covers those that are labelled as this one is.
        let selector = json!({"matchLabels": TRIGGERS_LABELS, "matchExpressions": self.job.pods.to_selector().match_expressions.unwrap_or_default()});
        self.spec.insert("podSelector".to_owned(), selector);
        Ok(self.generating(&network::POLICY))
    }

    /// The canned rules themselves, for our pods and that image.
    fn for_kyverno(mut self) -> Value {
        let (selected, runs_image) = (json!(rule(self.job, "", POD).match_), self.runs_image());
        // Kyverno's default only audits.
        self.spec.entry("validationFailureAction").or_insert_with(|| "Enforce".into());
        let rules = self.spec.get_mut("rules").and_then(Value::as_array_mut).into_iter().flatten();
        for rule in rules.filter_map(Value::as_object_mut) {
            let mut conditions = match rule.remove("preconditions") {
                Some(Value::Object(conditions)) => conditions,
                older => Map::from_iter(older.map(|all| ("all".to_owned(), all))),
            };
            let all = conditions.remove("all").and_then(|all| all.as_array().cloned()).unwrap_or_default();
            conditions.insert("all".to_owned(), [runs_image.clone()].into_iter().chain(all).collect());
            rule.extend([
                ("match".to_owned(), selected.clone()),
                ("preconditions".to_owned(), conditions.into()),
            ]);
        }
        self.spec.into()
    }

    /// One for each pod, which Kyverno deletes with the pod or with our policy.
    fn generating(&self, kind: &GeneratedKind) -> Value {
        let target = Target {
            api_version: kind.api_version,
            kind: kind.kind,
            namespace: self.job.policy.namespace.clone().unwrap_or_default(),
            name: format!("patch-{}-{TRIGGERS_NAME}", digest(self.name)),
        };
        let data = json!({"metadata": {"labels": {PATCH_OF: self.mark()}}, "spec": self.spec});
        let rule = Rule {
            preconditions: Some(json!({"all": [self.runs_image()]})),
            generate: Generate {
                target: Some(target),
                data: Some(data),
                synchronize: true,
                ..Generate::default()
            },
            ..rule(self.job, "virtual-patch", POD)
        };
        json!(Spec { generate_existing: true, ..rule.into() })
    }

    fn runs_image(&self) -> Value {
        json!({"key": self.image, "operator": "AnyIn", "value": "{{ request.object.spec.containers[].image }}"})
    }

    fn mark(&self) -> String {
        digest(&self.job.policy.name)
    }
}
