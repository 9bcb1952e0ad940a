use clap::{Args, builder::PossibleValuesParser};

use super::{
    engines::{ENGINES, Engine, ScanEnvironment},
    selector::Reach,
};

#[derive(Args, Debug)]
#[command(next_help_heading = "Security intents")]
pub struct IntentFlags {
    /// The engines that may be used, if they are installed [default: all]
    #[arg(long, env = "BALLAST_ENGINES", value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(ENGINES.iter().map(|engine| engine.name).chain(["none"])))]
    engines: Vec<String>,

    /// Namespace that a cluster binding covers only by naming it; repeatable [default: the
    /// controller's own, kubearmor, kyverno and nimbus-k8tls-env]
    #[arg(
        long = "exempt-namespace",
        env = "BALLAST_EXEMPT_NAMESPACE",
        value_name = "NAME",
        value_delimiter = ','
    )]
    #[arg(value_parser = common::process::namespace)]
    exempt_namespaces: Vec<String>,
}

impl IntentFlags {
    pub(super) fn engines(&self) -> Vec<&'static Engine> {
        ENGINES
            .into_iter()
            .filter(|engine| self.engines.is_empty() || self.engines.iter().any(|name| name == engine.name))
            .collect()
    }

    pub(super) fn reach(&self, own_namespace: &str, served: &[String]) -> Reach {
        // `default` is only what a kubeconfig falls back to, and workloads live there.
        let defaults = [own_namespace, "kubearmor", "kyverno", ScanEnvironment::NAMESPACE]
            .into_iter()
            .filter(|name| *name != "default");
        let exempt = if self.exempt_namespaces.is_empty() {
            defaults.map(str::to_owned).collect()
        } else {
            self.exempt_namespaces.clone()
        };
        Reach { exempt, served: served.to_vec() }
    }
}
