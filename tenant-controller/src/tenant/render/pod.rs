//! A server's pod. It has no helper container, no API token and no `command`.

use common::objects::{
    digest_of,
    metadata::{self, Map, annotation, map, merge},
};
use k8s_openapi::api::core::v1::{
    Container, ContainerPort, EnvVar, LocalObjectReference, PodSecurityContext, PodSpec, PodTemplateSpec,
    ProjectedVolumeSource, SecurityContext, Volume, VolumeMount, VolumeProjection,
};
use kube::core::ObjectMeta;

use super::{CONFIG_KEY, TRUST_KEY, account_name, non_empty, probes, project, text};
use crate::{
    api::{PodSettings, RESTART},
    tenant::{
        inputs::Inputs,
        names::S3_PORT,
        pools::{Member, mount_point, pod_annotation},
        tls_files::Authority,
        validate::{Valid, or},
    },
};

/// Pods with different values cannot be peers.
pub const PEER_REVISION: &str = "ballast.dev/peer-revision";
/// The CAs that the pod trusts.
pub const TRUST: &str = "ballast.dev/trust";
/// A digest of all of the template but [`TRUST`].
pub const TEMPLATE: &str = "ballast.dev/template";

pub(super) const SFTP_PORT: u16 = 8022;
const CONFIG_VOLUME: &str = "cfg-vol";
const DEFAULT_ID: i64 = 1000;

pub(super) fn console_port(valid: &Valid<'_>) -> u16 {
    if valid.tls { 9443 } else { 9090 }
}

pub struct ServerPod<'a> {
    pub valid: &'a Valid<'a>,
    pub inputs: &'a Inputs,
    pub member: &'a Member,
    pub image: &'a str,
    pub peer_revision: u64,
}

impl ServerPod<'_> {
    pub fn template(&self) -> Result<PodTemplateSpec, common::api::ApiError> {
        let (valid, settings) = (self.valid, &self.member.pool);
        let selector = super::stateful_set::selector(valid, self.member);
        let mut ours = map([
            (
                "min.io/revision",
                &valid.tenant.status.as_ref().map_or(0, |status| status.revision).to_string(),
            ),
            (PEER_REVISION, &self.peer_revision.to_string()),
        ]);
        // Taking the request off the Tenant again is no new request.
        let last_restart = self.member.live.as_deref().and_then(|live| pod_annotation(live, RESTART));
        ours.extend(
            annotation(&valid.tenant.metadata, RESTART)
                .or(last_restart)
                .map(|value| (RESTART.to_owned(), value.to_owned())),
        );

        let common = &valid.spec.pools_metadata;
        let metadata = ObjectMeta {
            labels: metadata::labels(
                [&common.labels, &settings.labels, &valid.names.pool_selector(&self.member.pool.name)],
                &selector,
            ),
            annotations: merge([&common.annotations, &settings.annotations, &ours]),
            ..ObjectMeta::default()
        };
        // One more CA is a change of trust, and not of the template, though it needs a mount.
        let without_authorities = digest_of(&(&metadata, self.spec(&[])))?;
        let mut template =
            PodTemplateSpec { metadata: Some(metadata), spec: Some(self.spec(&self.inputs.tls.authorities)) };
        let marks: Map = map([(TEMPLATE, &without_authorities), (TRUST, &self.inputs.tls.fingerprints().0)]);
        template.metadata.get_or_insert_default().annotations.get_or_insert_default().extend(marks);
        Ok(template)
    }

    fn spec(&self, authorities: &[Authority]) -> PodSpec {
        let (spec, pool) = (self.valid.spec, &self.member.pool);
        let with_shared_mounts = |mut container: Container| {
            let own = container.volume_mounts.take().unwrap_or_default();
            container.volume_mounts = non_empty([own, spec.additional_volume_mounts.clone()].concat());
            container
        };
        // With no such key, the pod is scheduled and never starts. It would take the other pools'
        // endpoints for its own, and could format its volumes as a deployment apart.
        let config_key = if self.member.has_joined { CONFIG_KEY } else { "until-the-pool-joins" };
        let mut volumes = vec![volume(
            CONFIG_VOLUME,
            vec![project(&self.valid.names.server_secret(), &[(config_key, CONFIG_KEY)])],
        )];
        volumes.push(volume(&self.valid.names.tls_secret(), self.certificate_files(authorities)));
        volumes.extend(spec.additional_volumes.iter().chain(&spec.side_cars.volumes).cloned());
        let containers = [self.server()].into_iter().chain(spec.side_cars.containers.iter().cloned());
        let predates_contexts =
            self.valid.tenant.status.iter().flat_map(|status| status.pools.iter().flatten()).any(|status| {
                status.ss_name == self.member.stateful_set_name && status.legacy_security_context
            });
        let base = placed(self.valid, pool.pod_settings());
        PodSpec {
            init_containers: non_empty(
                spec.init_containers.iter().cloned().map(with_shared_mounts).collect(),
            ),
            containers: containers.map(with_shared_mounts).collect(),
            volumes: Some(volumes),
            service_account_name: Some(account_name(self.valid)),
            // An account that the user names may be there for a sidecar, and decides for itself.
            automount_service_account_token: spec.service_account_name.is_empty().then_some(false),
            // Service links are MINIO_ variables too, so any new Service could split the servers.
            // Only pods that must stay peers of the MinIO Operator's keep them.
            enable_service_links: Some(self.peer_revision == 0),
            priority_class_name: text(&spec.priority_class_name),
            runtime_class_name: pool.runtime_class_name.as_deref().and_then(text),
            termination_grace_period_seconds: pool.termination_grace_period_seconds,
            security_context: base
                .security_context
                .clone()
                .filter(|_| !predates_contexts || pool.security_context.is_some()),
            ..base
        }
    }

    fn server(&self) -> Container {
        let (valid, spec, pool) = (self.valid, self.valid.spec, &self.member.pool);
        let console = console_port(valid);
        let mut args = format!("server --certs-dir /tmp/certs --console-address :{console}");
        let mut ports = vec![port("minio-port", S3_PORT), port("console-port", console)];
        if spec.features.enable_sftp {
            args += &format!(" --sftp address=:{SFTP_PORT} --sftp ssh-private-key=/tmp/certs/private.key");
            ports.push(port("sftp-port", SFTP_PORT));
        }
        let logging = [
            (spec.logging.json, " --json"),
            (spec.logging.anonymous, " --anonymous"),
            (spec.logging.quiet, " --quiet"),
        ];
        args.extend(logging.into_iter().filter_map(|(on, flag)| on.then_some(flag)));

        let mut mounts =
            vec![mount(CONFIG_VOLUME, "/tmp/minio/"), mount(&valid.names.tls_secret(), "/tmp/certs")];
        mounts.extend(
            self.member
                .claim_names()
                .enumerate()
                .map(|(index, claim)| mount(&claim, &mount_point(valid, pool, index))),
        );
        Container {
            name: "minio".to_owned(),
            image: Some(self.image.to_owned()),
            image_pull_policy: Some(or(&spec.image_pull_policy, "IfNotPresent").to_owned()),
            args: Some(args.split(' ').map(str::to_owned).collect()),
            env: Some(
                [
                    &[variable("MINIO_CONFIG_ENV_FILE", "/tmp/minio/config.env")],
                    self.inputs.container_env.as_slice(),
                ]
                .concat(),
            ),
            ports: Some(ports),
            volume_mounts: Some(mounts),
            resources: pool.resources.clone(),
            security_context: Some(server_security(pool.pod_settings())),
            liveness_probe: spec.liveness.clone(),
            readiness_probe: Some(
                spec.readiness.clone().unwrap_or_else(|| probes::port_answers(valid, self.member)),
            ),
            startup_probe: spec.startup.clone().or_else(|| probes::has_joined(valid, self.member)),
            lifecycle: spec.lifecycle.clone().or_else(|| probes::leave_service_first(pool)),
            ..Container::default()
        }
    }

    fn certificate_files(&self, authorities: &[Authority]) -> Vec<VolumeProjection> {
        let (tls, mut files) = (&self.inputs.tls, Vec::new());
        for (index, pair) in tls.serving.iter().enumerate() {
            let (folder, trust) = if index == 0 {
                (String::new(), "public".to_owned())
            } else {
                (format!("hostname-{index}/"), format!("hostname-{index}"))
            };
            let paths =
                [format!("{folder}public.crt"), format!("{folder}private.key"), format!("CAs/{trust}.crt")];
            let [certificate, key, trust] = paths.each_ref().map(String::as_str);
            files.push(project(
                &pair.secret,
                &[(pair.certificate, certificate), (pair.private_key, key), (pair.trust, trust)],
            ));
        }
        for (index, pair) in tls.clients.iter().enumerate() {
            let paths = [
                format!("client-{index}/client.crt"),
                format!("client-{index}/client.key"),
                format!("CAs/client-ca-{index}.crt"),
            ];
            let keys = [pair.certificate, pair.private_key]
                .into_iter()
                .chain(Some(pair.trust).filter(|key| *key == "ca.crt"));
            files
                .push(project(&pair.secret, &keys.zip(paths.iter().map(String::as_str)).collect::<Vec<_>>()));
        }
        for (index, authority) in authorities.iter().enumerate() {
            files.push(project(&authority.secret, &[(authority.key, &format!("CAs/ca-{index}.crt"))]));
        }
        // Our clean copy of every CA. It stands in for the cluster CA that a token would bring, and
        // for KES's certificate, which is renewed while the server runs.
        let mut trusted = vec![(TRUST_KEY, "CAs/trusted.crt")];
        if let Some(pair) = &tls.kes_client {
            files.push(project(
                &pair.secret,
                &[(pair.certificate, "client.crt"), (pair.private_key, "client.key")],
            ));
            trusted.push((TRUST_KEY, "CAs/kes.crt"));
        }
        files.push(project(&self.valid.names.server_secret(), &trusted));
        files
    }
}

/// Where a pod runs, and as whom.
pub(super) fn placed(valid: &Valid<'_>, settings: PodSettings<'_>) -> PodSpec {
    let mut security = settings.security_context.clone().unwrap_or_else(|| PodSecurityContext {
        run_as_non_root: Some(true),
        run_as_user: Some(DEFAULT_ID),
        run_as_group: Some(DEFAULT_ID),
        fs_group: Some(DEFAULT_ID),
        ..PodSecurityContext::default()
    });
    // Otherwise every start walks every file of the volumes.
    security.fs_group_change_policy.get_or_insert_with(|| "OnRootMismatch".to_owned());
    PodSpec {
        security_context: Some(security),
        node_selector: merge([settings.node_selector]),
        affinity: settings.affinity.clone(),
        tolerations: non_empty(settings.tolerations.clone()),
        topology_spread_constraints: non_empty(settings.topology_spread_constraints.clone()),
        scheduler_name: text(&valid.tenant.scheduler.name),
        image_pull_secrets: text(&valid.spec.image_pull_secret.name)
            .map(|name| vec![LocalObjectReference { name }]),
        ..PodSpec::default()
    }
}

pub(super) fn server_security(settings: PodSettings<'_>) -> SecurityContext {
    let pod = settings.security_context.clone().unwrap_or_default();
    settings.container_security_context.clone().unwrap_or_else(|| SecurityContext {
        run_as_non_root: pod.run_as_non_root.or(Some(true)),
        run_as_user: pod.run_as_user.or(Some(DEFAULT_ID)),
        run_as_group: pod.run_as_group.or(Some(DEFAULT_ID)),
        ..SecurityContext::default()
    })
}

pub(super) fn volume(name: &str, sources: Vec<VolumeProjection>) -> Volume {
    Volume {
        name: name.to_owned(),
        projected: Some(ProjectedVolumeSource { sources: Some(sources), default_mode: None }),
        ..Volume::default()
    }
}

pub(super) fn mount(name: &str, path: &str) -> VolumeMount {
    VolumeMount { name: name.to_owned(), mount_path: path.to_owned(), ..VolumeMount::default() }
}

pub(super) fn port(name: &str, number: u16) -> ContainerPort {
    ContainerPort {
        name: Some(name.to_owned()),
        container_port: number.into(),
        protocol: Some("TCP".to_owned()),
        ..ContainerPort::default()
    }
}

pub(super) fn variable(name: &str, value: &str) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.to_owned()), value_from: None }
}
