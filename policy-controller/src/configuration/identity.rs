//! Whose rights a policy has. Writing one must not make its author a cluster administrator.

use clap::Args;
use common::{
    api::{ApiError, Key},
    reconcile::Pass,
};
use kube::ResourceExt;

use super::api::ConfigurationPolicy;

const ACCOUNT: &str = "ballast-policy";
/// Open Cluster Management keeps the policies that have no cluster's namespace here.
const FRAMEWORK_NAMESPACE: &str = "open-cluster-management-policies";

#[derive(Args, Debug)]
#[command(next_help_heading = "ConfigurationPolicies")]
pub struct PolicyFlags {
    /// Namespace whose policies act with the controller's rights; repeatable. Any other acts as its
    /// namespace's service account ballast-policy [default: the controller's own,
    /// open-cluster-management-policies and --watch-namespace]
    #[arg(
        long = "trusted-namespace",
        env = "BALLAST_TRUSTED_NAMESPACE",
        value_name = "NAME",
        value_delimiter = ','
    )]
    trusted_namespaces: Vec<String>,

    /// Serve only the policies of this namespace and of open-cluster-management-policies
    #[arg(long, env = "WATCH_NAMESPACE", value_name = "NAME")]
    watch_namespace: Option<String>,
}

impl PolicyFlags {
    /// `None` leaves it to `--namespace`.
    pub fn served_namespaces(&self) -> Option<Vec<String>> {
        self.watch_namespace.clone().map(|watched| vec![watched, FRAMEWORK_NAMESPACE.to_owned()])
    }

    pub fn identities(&self, own_namespace: &str) -> Identities {
        let defaults = [own_namespace, FRAMEWORK_NAMESPACE]
            .map(str::to_owned)
            .into_iter()
            .chain(self.watch_namespace.clone());
        Identities {
            trusted: if self.trusted_namespaces.is_empty() {
                defaults.collect()
            } else {
                self.trusted_namespaces.clone()
            },
        }
    }
}

pub struct Identities {
    trusted: Vec<String>,
}

impl Identities {
    /// The pass through which the policy must act, unless it may use the controller's own.
    pub fn confine(&self, pass: &Pass, policy: &ConfigurationPolicy) -> Result<Option<Pass>, ApiError> {
        let namespace = policy.namespace().unwrap_or_default();
        (!self.trusted.contains(&namespace))
            .then(|| pass.acting_as(&Key::new(namespace, ACCOUNT)))
            .transpose()
    }
}
