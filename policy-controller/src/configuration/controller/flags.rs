//! Which policies are served, and with whose rights.

use clap::Args;

use crate::configuration::evaluate::Settings;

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
    #[arg(long, env = "WATCH_NAMESPACE", value_name = "NAME", value_parser = common::process::namespace)]
    watch_namespace: Option<String>,

    /// Namespace whose objects policies can watch; repeatable [default: all]
    #[arg(
        long = "managed-namespace",
        env = "BALLAST_MANAGED_NAMESPACE",
        value_name = "NAME",
        value_delimiter = ','
    )]
    #[arg(value_parser = common::process::namespace)]
    pub(super) managed_namespaces: Vec<String>,

    /// The controller's own Deployment, on which trigger-uninstall sets its annotation
    #[arg(long, env = "OPERATOR_NAME", value_name = "NAME")]
    pub(super) deployment_name: Option<String>,

    #[command(flatten)]
    pub(super) settings: Settings,
}

impl PolicyFlags {
    /// `None` leaves it to `--namespace`.
    pub(super) fn served_namespaces(&self) -> Option<Vec<String>> {
        self.watch_namespace.clone().map(|watched| vec![watched, FRAMEWORK_NAMESPACE.to_owned()])
    }

    pub(super) fn trusted_namespaces(&self, own: &str) -> Vec<String> {
        let defaults =
            [own, FRAMEWORK_NAMESPACE].map(str::to_owned).into_iter().chain(self.watch_namespace.clone());
        if self.trusted_namespaces.is_empty() { defaults.collect() } else { self.trusted_namespaces.clone() }
    }
}
