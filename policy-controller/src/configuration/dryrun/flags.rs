use std::path::PathBuf;

use clap::{ArgAction, Args, Subcommand, ValueEnum};
use common::process::Connection;

use crate::configuration::evaluate::Settings;

#[derive(Args, Debug)]
#[command(subcommand_negates_reqs = true, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit codes: 0 compliant, 2 not compliant, 1 any error.")]
pub struct DryRun {
    #[command(subcommand)]
    pub(super) command: Option<Command>,

    /// ConfigurationPolicies, or Policies that hold them: a file, a folder or -; repeatable
    #[arg(short, long = "policy", value_name = "FILE", required = true)]
    pub(super) policies: Vec<PathBuf>,

    /// The cluster's objects: files, folders, or - for standard input, which is also read whenever it is piped
    #[arg(value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,

    /// Read the kubeconfig's cluster in place of files; nothing in it is changed
    #[arg(long, env = "DRYRUN_FROM_CLUSTER", value_name = "BOOL", default_value_t = false)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    pub(super) from_cluster: bool,

    /// The kinds that exist, in place of Kubernetes' own; `dryrun generate` prints them
    #[arg(long, env = "DRYRUN_MAPPINGS_FILE", value_name = "FILE")]
    pub(super) mappings_file: Option<PathBuf>,

    /// Compare the status with this part of one; the exit code stays as it is
    #[arg(short = 'c', long, value_name = "FILE")]
    pub(super) desired_status: Option<PathBuf>,

    /// Write the status here, as YAML
    #[arg(long, value_name = "FILE")]
    pub(super) status_path: Option<PathBuf>,

    /// Write the compliance messages here, and do not print them
    #[arg(long, value_name = "FILE")]
    pub(super) messages_path: Option<PathBuf>,

    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(super) output: Format,

    /// Print how each object differs
    #[arg(long, value_name = "BOOL", default_value_t = true)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    pub(super) print_diffs: bool,

    /// Do not cut long diffs
    #[arg(long, value_name = "BOOL", default_value_t = false)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    pub(super) full_diffs: bool,

    /// Print no ANSI colours
    #[arg(long, value_name = "BOOL", default_value_t = false)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    pub(super) no_colors: bool,

    /// Log to standard error
    #[arg(long, value_name = "BOOL", default_value_t = false)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    pub(super) log: bool,

    /// Log to the end of this file
    #[arg(long, value_name = "FILE")]
    pub(super) log_path: Option<PathBuf>,

    #[command(flatten)]
    pub(super) settings: Settings,

    #[command(flatten)]
    pub(super) connection: Connection,
}

#[derive(Subcommand, Debug)]
pub(super) enum Command {
    /// Prints the kinds of the kubeconfig's cluster, for --mappings-file
    Generate(Connection),
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Text,
    Json,
}
