use common::objects::{crd::embedded, metadata::Map};
use k8s_openapi::api::core::v1::{
    Container, EnvVar, Lifecycle, Probe, ResourceRequirements, Volume, VolumeMount,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CertificateReference, ClaimTemplate, Kes, Pool, Reference, TenantStatus};

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "minio.min.io",
    version = "v2",
    kind = "Tenant",
    root = "Derived",
    namespaced,
    shortname = "tenant"
)]
#[kube(status = "TenantStatus", doc = "A MinIO deployment: its servers, their volumes and their settings.")]
#[kube(printcolumn = r#"{"name": "State", "type": "string", "jsonPath": ".status.currentState"}"#)]
#[kube(printcolumn = r#"{"name": "Health", "type": "string", "jsonPath": ".status.healthStatus"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["pools"], "x-kubernetes-validations" = [
    {
        "rule": "(has(self.mountPath) && self.mountPath != '' ? self.mountPath : '/export') == (has(oldSelf.mountPath) && oldSelf.mountPath != '' ? oldSelf.mountPath : '/export')",
        "message": "mountPath cannot change: the servers know their drives by it",
    },
    {
        "rule": "(has(self.subPath) ? self.subPath : '') == (has(oldSelf.subPath) ? oldSelf.subPath : '')",
        "message": "subPath cannot change: the servers would look for their data in another folder",
    },
]))]
pub struct TenantSpec {
    /// Groups of servers. Add one to grow. One that is removed keeps running until it is drained.
    #[schemars(length(min = 1, max = 128), extend(
        "x-kubernetes-list-type" = "map",
        "x-kubernetes-list-map-keys" = ["name"],
        "x-kubernetes-validations" = [
            {
                "rule": "oldSelf.all(old, self.exists(new, new.name == old.name)) || self.all(new, oldSelf.exists(old, old.name == new.name))",
                "message": "a pool cannot be renamed: its name finds its volumes. To replace one, add the new pool first and remove the old one in a later edit",
            },
            {
                "rule": "size(self) == 1 || self.all(pool, pool.servers > 1 || pool.volumesPerServer > 1)",
                "message": "a pool of one server with one volume cannot be combined with other pools",
            },
        ],
    ))]
    pub pools: Vec<Pool>,
    /// A Secret whose key config.env sets the server's variables, the root credentials among them.
    pub configuration: Reference,
    /// More variables for the server. config.env wins over these.
    #[schemars(transform = embedded)]
    pub env: Vec<EnvVar>,
    /// The server's image. Left out, a running tenant keeps the one that it has.
    pub image: String,
    /// When to pull the server's image. By default IfNotPresent.
    pub image_pull_policy: String,
    /// A Secret for pulling the server's and KES's images.
    pub image_pull_secret: Reference,
    /// OrderedReady or, by default, Parallel. It holds for pools that are created afterwards.
    pub pod_management_policy: String,
    /// Where the data volumes are mounted. By default /export. It cannot change.
    #[schemars(length(max = 1024))]
    pub mount_path: String,
    /// The folder within each volume that holds the data. It cannot change.
    #[schemars(length(max = 1024))]
    pub sub_path: String,
    /// Gets a server certificate from the cluster's CA. By default true.
    pub request_auto_cert: Option<bool>,
    /// More names for the automatic certificate.
    pub cert_config: CertificateConfig,
    /// Server certificates with their keys. The server picks one by the name that a client asks for.
    pub external_cert_secret: Vec<CertificateReference>,
    /// CAs that the server trusts.
    pub external_ca_cert_secret: Vec<CertificateReference>,
    /// The certificate and key with which the server identifies itself to KES.
    pub external_client_cert_secret: Option<CertificateReference>,
    /// More client certificates with their keys, mounted at /tmp/certs/client-N.
    pub external_client_cert_secrets: Vec<CertificateReference>,
    /// Holds back the warning about an expiring certificate until fewer days than this remain.
    pub cert_expiry_alert_threshold: Option<i32>,
    /// The server container's liveness probe.
    #[schemars(transform = embedded)]
    pub liveness: Option<Probe>,
    /// The server container's readiness probe. By default the port must answer.
    #[schemars(transform = embedded)]
    pub readiness: Option<Probe>,
    /// The server container's startup probe. By default the server must have joined its peers.
    #[schemars(transform = embedded)]
    pub startup: Option<Probe>,
    /// The server container's lifecycle hooks. By default it waits 2 s before it stops.
    #[schemars(transform = embedded)]
    pub lifecycle: Option<Lifecycle>,
    /// Domains, bucket DNS and SFTP.
    pub features: Features,
    /// The form of the server's log.
    pub logging: Logging,
    /// The servers' account, which is created if it is absent. By default NAME-sa, with no token.
    pub service_account_name: String,
    /// The server pods' priority class.
    pub priority_class_name: String,
    /// Chooses LoadBalancer or ClusterIP. Left out, a type that was set by hand stays.
    pub expose_services: Option<ExposeServices>,
    /// Labels and annotations of the Services.
    pub service_metadata: ServiceMetadata,
    /// Labels and annotations of every pool's StatefulSet and pods. A pool's own win.
    pub pools_metadata: PoolsMetadata,
    /// Init containers of the server pods.
    #[schemars(transform = embedded)]
    pub init_containers: Vec<Container>,
    /// More volumes for the server pods.
    #[schemars(transform = embedded)]
    pub additional_volumes: Vec<Volume>,
    /// Mounts that every container of the server pods gets.
    #[schemars(transform = embedded)]
    pub additional_volume_mounts: Vec<VolumeMount>,
    /// More containers for the server pods.
    pub side_cars: SideCars,
    /// Secrets with CONSOLE_ACCESS_KEY and CONSOLE_SECRET_KEY. Each user is created once, as an
    /// administrator, and never changed or deleted.
    pub users: Vec<Reference>,
    /// Buckets to create if they are absent. They are never changed or deleted.
    pub buckets: Vec<Bucket>,
    /// Creates a PodMonitor, with which the Prometheus Operator scrapes the tenant.
    pub prometheus_operator: bool,
    /// The paths to scrape. By default /minio/v2/metrics/cluster.
    pub prometheus_operator_scrape_metrics_paths: Vec<String>,
    /// Runs KES, which holds the keys for encryption at rest.
    pub kes: Option<Kes>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CertificateConfig {
    /// The subject's name, after system:node:. It follows the same rule as dnsNames.
    pub common_name: String,
    /// The subject's organisation. The default signer takes only system:nodes.
    pub organization_name: Vec<String>,
    /// More names. One outside the Tenant's namespace needs the administrator's consent.
    pub dns_names: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Features {
    /// Keeps a Service for each bucket, so that BUCKET.NAMESPACE.svc.DOMAIN reaches it.
    #[serde(rename = "bucketDNS")]
    pub bucket_dns: bool,
    /// The names under which the tenant is reached from outside.
    pub domains: Domains,
    /// Serves SFTP on port 8022. It needs TLS.
    #[serde(rename = "enableSFTP")]
    pub enable_sftp: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Domains {
    /// Names or URLs of the S3 API. The first is the server's own URL.
    pub minio: Vec<String>,
    /// The console's name or URL.
    pub console: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Logging {
    /// Logs in JSON.
    pub json: bool,
    /// Hides sensitive names.
    pub anonymous: bool,
    /// Leaves out the start-up banner.
    pub quiet: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExposeServices {
    /// Makes the S3 Service a LoadBalancer.
    pub minio: bool,
    /// Makes the console's Service a LoadBalancer.
    pub console: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceMetadata {
    /// Labels of the S3 Service.
    pub minio_service_labels: Map,
    /// Annotations of the S3 Service.
    pub minio_service_annotations: Map,
    /// Labels of the console's Service.
    pub console_service_labels: Map,
    /// Annotations of the console's Service.
    pub console_service_annotations: Map,
    /// Labels of KES's Service.
    pub kes_service_labels: Map,
    /// Annotations of KES's Service.
    pub kes_service_annotations: Map,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PoolsMetadata {
    /// Labels. They cannot replace the v1.min.io labels that selectors use.
    pub labels: Map,
    /// Annotations.
    pub annotations: Map,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SideCars {
    /// The containers.
    #[schemars(transform = embedded)]
    pub containers: Vec<Container>,
    /// Volumes for them.
    #[schemars(transform = embedded)]
    pub volumes: Vec<Volume>,
    /// Claims for them. They hold for pools that are created afterwards.
    pub volume_claim_templates: Vec<ClaimTemplate>,
    /// Sized the MinIO Operator's helper containers. There are none here.
    #[schemars(transform = embedded)]
    pub resources: Option<ResourceRequirements>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Bucket {
    /// The bucket's name.
    pub name: String,
    /// The bucket's region.
    pub region: String,
    /// Creates it with object locking.
    pub object_lock: bool,
}
