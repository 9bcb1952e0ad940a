//! KES's StatefulSet.

use common::{
    api::ApiError,
    objects::{
        digest_of,
        metadata::{self, child_of, map, merge},
    },
};
use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetSpec},
        core::v1::{
            Container, PodSpec, PodTemplateSpec, Probe, SecurityContext, ServiceAccountTokenProjection,
            TCPSocketAction, VolumeProjection,
        },
    },
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use kube::core::ObjectMeta;

use super::{
    TEMPLATE,
    pod::{mount, placed, port, variable, volume},
    project,
    stateful_set::{keeping_what_is_immutable, pod_management_policy},
    text,
};
use crate::{
    api::{Kes, PodSettings},
    settings::Settings,
    tenant::{
        inputs::Inputs,
        names::KES_PORT,
        pools,
        validate::{Valid, or},
    },
};

const GOOGLE_FOLDER: &str = "/var/run/secrets/tokens/gcp-ksa";

pub fn kes_replicas(kes: &Kes) -> i32 {
    if kes.replicas == 0 { 2 } else { kes.replicas }
}

pub fn kes_stateful_set(
    valid: &Valid<'_>,
    kes: &Kes,
    inputs: &Inputs,
    live: Option<&StatefulSet>,
    settings: &Settings,
) -> Result<StatefulSet, ApiError> {
    let names = &valid.names;
    let image = or(&kes.image, live.and_then(pools::image).unwrap_or(&settings.default_kes_image));
    let metadata = ObjectMeta {
        labels: metadata::labels([&kes.labels], &names.kes_selector()),
        annotations: merge([&kes.annotations, &map([("ballast.dev/configuration", &inputs.kes.digest)])]),
        ..ObjectMeta::default()
    };
    let template = PodTemplateSpec { metadata: Some(metadata), spec: Some(pod(valid, kes, inputs, image)) };
    let digest = digest_of(&(&template, kes_replicas(kes)))?;
    let fresh = StatefulSetSpec {
        replicas: Some(kes_replicas(kes)),
        selector: LabelSelector { match_labels: Some(names.kes_selector()), match_expressions: None },
        service_name: Some(names.kes_service()),
        pod_management_policy: Some(pod_management_policy(valid)),
        template,
        ..StatefulSetSpec::default()
    };
    Ok(StatefulSet {
        metadata: ObjectMeta {
            annotations: Some(map([(TEMPLATE, &digest)])),
            ..child_of(valid.tenant, names.kes())
        },
        spec: Some(keeping_what_is_immutable(fresh, live)),
        status: None,
    })
}

fn pod(valid: &Valid<'_>, kes: &Kes, inputs: &Inputs, image: &str) -> PodSpec {
    let name = valid.names.kes();
    let mut files = vec![project(&kes.kes_secret.name, &[("server-config.yaml", "server-config.yaml")])];
    files.extend(inputs.tls.kes_serving.iter().map(|pair| {
        project(&pair.secret, &[(pair.certificate, "server.crt"), (pair.private_key, "server.key")])
    }));
    files.extend(kes.client_cert_secret.iter().map(|reference| project(&reference.name, &[])));
    let (mut volumes, mut mounts) = (vec![volume(&name, files)], vec![mount(&name, "/tmp/kes")]);
    let mut env = vec![variable("MINIO_KES_IDENTITY", &inputs.kes.identity)];

    if !kes.gcp_credential_secret_name.is_empty() {
        const CREDENTIALS: &str = "google-application-credentials.json";
        let token = ServiceAccountTokenProjection {
            audience: text(&kes.gcp_workload_identity_pool),
            expiration_seconds: Some(48 * 3600),
            path: "token".to_owned(),
        };
        let token = VolumeProjection { service_account_token: Some(token), ..VolumeProjection::default() };
        volumes.push(volume(
            "gcp-ksa",
            vec![project(&kes.gcp_credential_secret_name, &[("config", CREDENTIALS)]), token],
        ));
        mounts.push(mount("gcp-ksa", GOOGLE_FOLDER));
        env.push(variable("GOOGLE_APPLICATION_CREDENTIALS", &format!("{GOOGLE_FOLDER}/{CREDENTIALS}")));
    }
    env.retain(|ours| !kes.env.iter().any(|theirs| theirs.name == ours.name));
    env.extend(kes.env.iter().cloned());
    env.sort_by(|a, b| a.name.cmp(&b.name));

    let container = Container {
        name: "kes".to_owned(),
        image: Some(image.to_owned()),
        image_pull_policy: Some(or(&kes.image_pull_policy, "IfNotPresent").to_owned()),
        // KES knows its clients by their keys, so it need not know their certificates' issuer.
        args: Some(
            ["server", "--config=/tmp/kes/server-config.yaml", "--auth=off"].map(str::to_owned).into(),
        ),
        ports: Some(vec![port("kes-port", KES_PORT)]),
        env: Some(env),
        volume_mounts: Some(mounts),
        resources: kes.resources.clone(),
        security_context: Some(container_security(kes.pod_settings())),
        readiness_probe: Some(port_is_open()),
        ..Container::default()
    };
    PodSpec {
        containers: vec![container],
        volumes: Some(volumes),
        service_account_name: text(&kes.service_account_name),
        ..placed(valid, kes.pod_settings())
    }
}

fn port_is_open() -> Probe {
    let tcp_socket = TCPSocketAction { port: IntOrString::Int(KES_PORT.into()), host: None };
    Probe { tcp_socket: Some(tcp_socket), period_seconds: Some(2), ..Probe::default() }
}

fn container_security(settings: PodSettings<'_>) -> SecurityContext {
    let pod = settings.security_context.clone().unwrap_or_default();
    settings.container_security_context.clone().unwrap_or(SecurityContext {
        run_as_non_root: pod.run_as_non_root,
        run_as_user: pod.run_as_user,
        run_as_group: pod.run_as_group,
        ..SecurityContext::default()
    })
}
