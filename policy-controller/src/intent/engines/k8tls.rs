//! A CronJob that scans TLS endpoints with k8tls. It only observes, so any action runs it.

use common::objects::{metadata::map, text::fit_name};
use k8s_openapi::api::{
    batch::v1::{CronJobSpec, JobSpec, JobTemplateSpec},
    core::v1::{
        ConfigMapVolumeSource, Container, EnvVar, EnvVarSource, PodSpec, PodTemplateSpec, SecretKeySelector,
        Volume, VolumeMount,
    },
};

use super::{Engine, GeneratedKind, Job, Listed, Output, Place, Scope, Skip};
use crate::intent::catalog::Measure;

const NAMESPACE: &str = "nimbus-k8tls-env";
const ACCOUNT: &str = "k8tls";
const SCAN_CONFIG: &str = "fips-config";
const SHIPPER_CONFIG: &str = "fluent-bit-config";
const ADDRESSES: &str = "external-addresses";
const REPORT: &str = "k8tls-report";
/// A Job's name, which is the CronJob's and a time, must fit a label.
const LONGEST_NAME: usize = 52;

const CRON_JOB: GeneratedKind = GeneratedKind {
    api_version: "batch/v1",
    kind: "CronJob",
    place: Place::Namespace(NAMESPACE),
    listed_as: Listed::Adapter("nimbus-k8tls-env/CronJob"),
};
const CONFIG_MAP: GeneratedKind = GeneratedKind {
    api_version: "v1",
    kind: "ConfigMap",
    place: Place::Namespace(NAMESPACE),
    listed_as: Listed::No,
};

pub static ENGINE: Engine = Engine {
    name: "k8tls",
    managed_by: "nimbus-k8tls",
    kinds: &[CRON_JOB, CONFIG_MAP],
    takes: |measure, scope| matches!(measure, Measure::TlsScan { .. }) && scope == Scope::Cluster,
    generate,
};

/// What the scan needs and someone else installs.
#[derive(Default)]
pub struct Environment {
    pub missing: Vec<String>,
}

impl Environment {
    pub const NAMESPACE: &str = NAMESPACE;
    /// By kind and name.
    pub const NEEDS: [(&str, &str); 3] =
        [("ServiceAccount", ACCOUNT), ("ConfigMap", SCAN_CONFIG), ("ConfigMap", SHIPPER_CONFIG)];
}

fn generate(job: &Job<'_>) -> Result<Output, Skip> {
    let Measure::TlsScan { schedule, addresses } = job.measure else { return Ok(Output::default()) };
    if !job.around.scan.missing.is_empty() {
        return Err(Skip::KeepingTheLast(format!("it needs {}", job.around.scan.missing.join(", "))));
    }
    let template = PodTemplateSpec { metadata: None, spec: Some(pod(!addresses.is_empty())) };
    let spec = CronJobSpec {
        schedule: schedule.clone(),
        job_template: JobTemplateSpec {
            metadata: None,
            spec: Some(JobSpec { backoff_limit: Some(5), template, ..JobSpec::default() }),
        },
        ..CronJobSpec::default()
    };
    let mut objects = Vec::new();
    if !addresses.is_empty() {
        let lines: Vec<_> = addresses.iter().map(|address| format!("{address} {}", title(address))).collect();
        objects.push(job.object(
            &CONFIG_MAP,
            ADDRESSES.to_owned(),
            "data",
            map([("addresses", &lines.join("\n"))]),
        ));
    }
    objects.push(job.object(&CRON_JOB, fit_name(job.name(None), LONGEST_NAME), "spec", spec));
    Ok(Output {
        notes: vec!["it scans the whole cluster, whatever the selector, and blocks nothing".to_owned()],
        ..objects.into()
    })
}

/// What the report calls an address: `Example` for `example.com:443`.
fn title(address: &str) -> String {
    let mut letters = address.chars().take_while(|c| !matches!(c, '.' | ':'));
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn pod(has_addresses: bool) -> PodSpec {
    let mount = |name: &str, path: &str| VolumeMount {
        name: name.to_owned(),
        mount_path: path.to_owned(),
        read_only: (name != REPORT).then_some(true),
        ..VolumeMount::default()
    };
    let container = |name: &str, image: &str, mut mounts: Vec<_>| {
        mounts.push(mount(REPORT, "/tmp/"));
        Container {
            name: name.to_owned(),
            image: Some(image.to_owned()),
            volume_mounts: Some(mounts),
            ..Container::default()
        }
    };
    let (mut mounts, mut config_maps) =
        (vec![mount(SCAN_CONFIG, "/home/k8tls/config/")], vec![SCAN_CONFIG, SHIPPER_CONFIG]);
    let mut command = vec!["./k8s_tlsscan"];
    if has_addresses {
        command = vec!["./tlsscan", "--infile", "/var/k8tls/addresses", "--compact-json"];
        mounts.push(mount(ADDRESSES, "/var/k8tls/"));
        config_maps.push(ADDRESSES);
    }
    let scanner = Container {
        command: Some(command.into_iter().map(str::to_owned).collect()),
        ..container("k8tls", "kubearmor/k8tls:latest", mounts)
    };

    let config = VolumeMount {
        sub_path: Some("fluent-bit.conf".to_owned()),
        ..mount(SHIPPER_CONFIG, "/fluent-bit/etc/fluent-bit.conf")
    };
    let password = SecretKeySelector {
        name: "elasticsearch-password".to_owned(),
        key: "es_password".to_owned(),
        optional: Some(true),
    };
    let password = EnvVar {
        name: "ES_PASSWORD".to_owned(),
        value: None,
        value_from: Some(EnvVarSource { secret_key_ref: Some(password), ..EnvVarSource::default() }),
    };
    let shipper = Container {
        env: Some(vec![password]),
        ..container("fluent-bit", "fluent/fluent-bit:latest", vec![config])
    };

    let volume = |name: &str| Volume {
        name: name.to_owned(),
        config_map: Some(ConfigMapVolumeSource { name: name.to_owned(), ..ConfigMapVolumeSource::default() }),
        ..Volume::default()
    };
    let report = Volume { name: REPORT.to_owned(), empty_dir: Some(Default::default()), ..Volume::default() };
    PodSpec {
        service_account_name: Some(ACCOUNT.to_owned()),
        restart_policy: Some("Never".to_owned()),
        init_containers: Some(vec![scanner]),
        containers: vec![shipper],
        volumes: Some(config_maps.into_iter().map(volume).chain([report]).collect()),
        ..PodSpec::default()
    }
}
