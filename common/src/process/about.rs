//! The commands with which every binary describes itself.

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use super::{Binary, Family, Metrics};

#[derive(Subcommand)]
pub enum About {
    /// Lists the metrics that `run` serves: each one's name, labels and meaning, between tabs
    Metrics,
    /// Prints the completions for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl About {
    /// `families` are the binary's own metrics.
    pub fn run<C: CommandFactory>(&self, binary: Binary, families: &[&Family]) -> anyhow::Result<String> {
        match self {
            Self::Metrics => {
                let shared = Metrics::new(binary)?
                    .descriptions
                    .into_iter()
                    .map(|each| (each.fq_name, each.variable_labels.join(", "), each.help));
                let own = families
                    .iter()
                    .map(|each| (each.name.to_owned(), each.labels.join(", "), each.help.to_owned()));
                Ok(shared
                    .chain(own)
                    .map(|(name, labels, help)| format!("{name}\t{labels}\t{help}\n"))
                    .collect())
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut C::command(), binary.name, &mut script);
                Ok(String::from_utf8(script)?)
            }
        }
    }
}
