use common::objects::{crd::embedded, metadata::Map};
use k8s_openapi::api::core::v1::{
    Affinity, EnvVar, PodSecurityContext, ResourceRequirements, SecurityContext, Toleration,
    TopologySpreadConstraint,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CertificateReference, Reference,
    pod_settings::{PodSettings, with_pod_settings},
};

with_pod_settings! {
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    #[serde(default, rename_all = "camelCase")]
    #[schemars(extend("required" = ["kesSecret"]))]
    pub struct Kes {
        /// A Secret whose key server-config.yaml configures KES.
        pub kes_secret: Reference,
        /// How many pods. By default 2.
        pub replicas: i32,
        /// KES's image. Left out, a running KES keeps the one that it has.
        pub image: String,
        /// When to pull it. By default IfNotPresent.
        pub image_pull_policy: String,
        /// The key that the server encrypts with. By default my-minio-key.
        pub key_name: String,
        /// KES's certificate and key. By default they come from the cluster's CA.
        pub external_cert_secret: Option<CertificateReference>,
        /// A Secret whose keys all appear in /tmp/kes, for mutual TLS with the key store.
        pub client_cert_secret: Option<CertificateReference>,
        /// A Secret whose key config holds Google credentials. It needs gcpWorkloadIdentityPool.
        pub gcp_credential_secret_name: String,
        /// The audience of the token for Google. It needs gcpCredentialSecretName.
        pub gcp_workload_identity_pool: String,
        /// KES's account.
        pub service_account_name: String,
        /// KES's variables.
        #[schemars(transform = embedded)]
        pub env: Vec<EnvVar>,
    }
}
