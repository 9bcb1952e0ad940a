use common::objects::metadata::{Map, child_of, map, merge};
use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::core::ObjectMeta;

use super::pod::{SFTP_PORT, console_port};
use crate::tenant::{
    names::{KES_PORT, S3_PORT, S3_SERVICE},
    observe::Observed,
    validate::Valid,
};

/// Marks the Service of a bucket.
pub const BUCKET_LABEL: &str = "ballast.dev/bucket";

pub fn services(valid: &Valid<'_>, observed: &Observed) -> Vec<Service> {
    let (names, spec, scheme) = (&valid.names, valid.spec, valid.scheme());
    let (metadata, none) = (&spec.service_metadata, &Map::new());
    let service = |name: &str, (labels, annotations): (&Map, &Map), spec| Service {
        metadata: ObjectMeta {
            labels: merge([labels]),
            annotations: merge([annotations]),
            ..child_of(valid.tenant, name)
        },
        spec: Some(spec),
        status: None,
    };
    let routed = |name: &str, exposed: Option<bool>, port| ServiceSpec {
        type_: match exposed {
            Some(exposed) => Some(if exposed { "LoadBalancer" } else { "ClusterIP" }.to_owned()),
            // Without `exposeServices`, the type is whatever someone has made it.
            None => observed
                .services
                .get(name)
                .and_then(|live| live.spec.as_ref()?.type_.clone())
                .or(Some("ClusterIP".to_owned())),
        },
        selector: Some(names.tenant_selector()),
        ports: Some(vec![port]),
        ..ServiceSpec::default()
    };
    let headless = |selector, ports| ServiceSpec {
        cluster_ip: Some("None".to_owned()),
        selector: Some(selector),
        ports: Some(ports),
        ..ServiceSpec::default()
    };

    let s3_port = |number| port(&format!("{scheme}-minio"), number, S3_PORT);
    let mut peer_ports = vec![s3_port(S3_PORT)];
    peer_ports.extend(spec.features.enable_sftp.then(|| port("sftp-minio", SFTP_PORT, SFTP_PORT)));
    // Servers must find each other before any of them is ready.
    let peers = ServiceSpec {
        publish_not_ready_addresses: Some(true),
        ..headless(names.tenant_selector(), peer_ports)
    };
    let s3 = routed(
        S3_SERVICE,
        spec.expose_services.as_ref().map(|expose| expose.minio),
        s3_port(valid.service_port()),
    );
    let console_port = port(&format!("{scheme}-console"), console_port(valid), console_port(valid));
    let console = routed(
        &names.console_service(),
        spec.expose_services.as_ref().map(|expose| expose.console),
        console_port,
    );

    let mut services = vec![
        service(&names.headless_service(), (none, none), peers),
        service(S3_SERVICE, (&metadata.minio_service_labels, &metadata.minio_service_annotations), s3),
        service(
            &names.console_service(),
            (&metadata.console_service_labels, &metadata.console_service_annotations),
            console,
        ),
    ];
    if spec.kes.is_some() {
        let kes = headless(names.kes_selector(), vec![port("http-kes", KES_PORT, KES_PORT)]);
        services.push(service(
            &names.kes_service(),
            (&metadata.kes_service_labels, &metadata.kes_service_annotations),
            kes,
        ));
    }
    services
}

pub fn bucket_service(valid: &Valid<'_>, bucket: &str) -> Service {
    let external_name = Some(valid.names.host(S3_SERVICE));
    Service {
        metadata: ObjectMeta {
            labels: Some(map([(BUCKET_LABEL, bucket)])),
            ..child_of(valid.tenant, bucket)
        },
        spec: Some(ServiceSpec {
            type_: Some("ExternalName".to_owned()),
            external_name,
            ..ServiceSpec::default()
        }),
        status: None,
    }
}

fn port(name: &str, number: u16, target: u16) -> ServicePort {
    ServicePort {
        name: Some(name.to_owned()),
        port: number.into(),
        target_port: Some(IntOrString::Int(target.into())),
        protocol: Some("TCP".to_owned()),
        ..ServicePort::default()
    }
}
