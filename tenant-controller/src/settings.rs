use clap::Args;

pub const DEFAULT_SIGNER: &str = "kubernetes.io/kubelet-serving";
const EKS_SIGNER: &str = "beta.eks.amazonaws.com/app-serving";

/// What the administrator decides for all tenants. The variables without `BALLAST_` are the MinIO
/// Operator's, so that its settings carry over.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Tenants")]
pub struct Settings {
    /// The cluster's DNS domain. A tenant that runs already keeps the one it has
    #[arg(long, env = "CLUSTER_DOMAIN", value_name = "DOMAIN", default_value = "cluster.local")]
    pub cluster_domain: String,

    /// Server image of a new Tenant that names none
    #[arg(
        long,
        env = "TENANT_MINIO_IMAGE",
        value_name = "IMAGE",
        default_value = "minio/minio:RELEASE.2025-04-08T15-41-24Z"
    )]
    pub default_image: String,

    /// KES image of a new Tenant that names none
    #[arg(
        long,
        env = "TENANT_KES_IMAGE",
        value_name = "IMAGE",
        default_value = "minio/kes:2025-03-12T09-35-18Z"
    )]
    pub default_kes_image: String,

    /// Signer of automatic certificates [default: kubernetes.io/kubelet-serving, or Amazon's on EKS]
    #[arg(long, env = "MINIO_OPERATOR_CSR_SIGNER_NAME", value_name = "NAME")]
    csr_signer: Option<String>,

    /// Name outside its namespace that any Tenant may get a certificate for, with * and ?; repeatable
    #[arg(
        long = "allow-certificate-name",
        env = "BALLAST_ALLOW_CERTIFICATE_NAME",
        value_name = "PATTERN",
        value_delimiter = ','
    )]
    pub allowed_names: Vec<glob::Pattern>,

    /// Where to look for the MinIO Operator's Lease; repeatable [default: every namespace]
    #[arg(
        long = "operator-namespace",
        env = "BALLAST_OPERATOR_NAMESPACE",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub operator_namespaces: Vec<String>,
}

impl Settings {
    pub fn signer(&self) -> &str {
        self.csr_signer.as_deref().filter(|signer| !signer.is_empty()).unwrap_or(DEFAULT_SIGNER)
    }

    /// EKS signs kubelet-serving requests only for real nodes.
    pub fn adapt_to(&mut self, server_version: &str) {
        if server_version.contains("-eks-") {
            self.csr_signer.get_or_insert_with(|| EKS_SIGNER.to_owned());
        }
    }
}
