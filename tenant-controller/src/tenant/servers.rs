//! Reaches a tenant's servers.

use std::net::{IpAddr, SocketAddr};

use common::{
    objects::secret::Secrets,
    pki::{self, Certificate},
};
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;

use super::{
    health::Drives,
    names::{Names, S3_PORT, S3_SERVICE},
    render::{CONFIG_KEY, TRUST_KEY},
    variables::Variables,
};
use crate::{
    api::Tenant,
    minio::{Client, Endpoint},
};

/// The way to a tenant, from what was last applied: so it works while the spec is broken.
pub struct Servers {
    pub service: Client,
    /// What a client must trust, in PEM. `None` without TLS.
    pub authorities: Option<Vec<u8>>,
    names: Names,
}

impl Servers {
    pub fn new(tenant: &Tenant, names: &Names, secrets: &Secrets, service: &Service) -> Option<Self> {
        let value = |secret: &str, key| secrets.value(&names.key(secret), key).ok();
        let certificates =
            |secret: &str, key| Some(pki::read(value(secret, key)?.expose()).ok()?.certificates);
        let variables = Variables::parse(value(&names.server_secret(), CONFIG_KEY)?.expose()).ok()?;

        let spec = service.spec.as_ref()?;
        let port = spec
            .ports
            .iter()
            .flatten()
            .find(|port| port.name.as_ref().is_some_and(|name| name.ends_with("-minio")))?;
        let address = SocketAddr::new(spec.cluster_ip.as_ref()?.parse().ok()?, port.port.try_into().ok()?);
        let mut client = Client::new(
            Endpoint { address, host: names.host(S3_SERVICE) },
            variables.root_credentials()?,
            variables.region(),
        );
        let has_tls = port.name.as_deref() == Some("https-minio");
        if has_tls {
            let serving = tenant
                .spec
                .external_cert_secret
                .iter()
                .map(|reference| reference.name.clone())
                .chain([names.tls_secret()]);
            // Which of the keys is served depends on the reference's type.
            let leaves = |secret: String| {
                ["public.crt", "tls.crt"].map(|key| certificates(&secret, key)?.into_iter().next())
            };
            let own: Vec<Certificate> = serving.flat_map(leaves).flatten().collect();
            client = client
                .with_tls(&certificates(&names.server_secret(), TRUST_KEY).unwrap_or_default(), &own)
                .ok()?;
        }
        let authorities = has_tls.then(|| {
            value(&names.server_secret(), TRUST_KEY).map(|pem| pem.expose().to_vec()).unwrap_or_default()
        });
        Some(Self { service: client, authorities, names: names.clone() })
    }

    pub fn of_pod(&self, pod: &Pod) -> Option<Client> {
        let address: IpAddr = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        Some(self.service.at(Endpoint {
            address: SocketAddr::new(address, S3_PORT),
            host: self.names.pod_host(&pod.name_any()),
        }))
    }

    /// How many of the tenant's drives this one server reaches.
    pub async fn drives_online_from(&self, pod: &Pod) -> Option<i32> {
        Some(Drives::count(&self.of_pod(pod)?.storage_info().await.ok()?, 0).online)
    }
}
