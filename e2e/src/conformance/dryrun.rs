//! The cases of Open Cluster Management's `dryrun`, against ours.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};

use super::children;
use crate::{workspace, world::POLICIES};

/// These quote a Go library's error. We must fail as it does, and name the same cause.
const IN_OUR_OWN_WORDS: [(&str, i32, &str); 5] = [
    ("object_pod_nsselector", 1, "error calling index"),
    ("object_templated_ns", 1, "error calling index"),
    ("object_unnamed_objdef", 1, ".Object is not available"),
    ("objectns_cluster_scoped", 1, ".ObjectNamespace is not available"),
    ("invalid_yaml", 2, "Error parsing object-templates-raw YAML: yaml: line 9: unknown anchor 'odd'"),
];

pub struct Case {
    pub folder: PathBuf,
    /// What the case's output was made with.
    flag: &'static str,
}

pub fn cases(root: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (folder, flag) in [("test/dryrun", "--no-colors"), ("pkg/dryrun/testdata", "--full-diffs")] {
        let mut pending = vec![root.join(folder)];
        while let Some(folder) = pending.pop() {
            if folder.join("policy.yaml").exists() {
                cases.push(Case { folder, flag });
            } else {
                pending.extend(children(&folder)?.into_iter().rev().filter(|child| child.is_dir()));
            }
        }
    }
    ensure!(!cases.is_empty(), "{} holds no dryrun case", root.display());
    Ok(cases)
}

impl Case {
    pub fn is_exact(&self) -> bool {
        self.in_our_own_words().is_none()
    }

    fn in_our_own_words(&self) -> Option<(&'static str, i32, &'static str)> {
        IN_OUR_OWN_WORDS.into_iter().find(|(name, ..)| self.folder.ends_with(name))
    }

    pub fn check(&self) -> Result<()> {
        let ran = self.command()?.output()?;
        let (printed, errors) = (String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?);
        let code = match self.in_our_own_words() {
            Some((_, code, cause)) => {
                ensure!(
                    printed.contains(cause) || errors.contains(cause),
                    "it does not say {cause:?}:\n{printed}{errors}"
                );
                code
            }
            None => {
                let expected = fs::read_to_string(self.folder.join("output.txt"))?;
                ensure!(printed == expected, "it printed\n{printed}{errors}in place of\n{expected}");
                if expected.lines().last().is_some_and(|message| message.starts_with("Compliant")) {
                    0
                } else {
                    2
                }
            }
        };
        ensure!(ran.status.code() == Some(code), "it ended with {}, and not {code}", ran.status);
        Ok(())
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(workspace::binary(POLICIES)?);
        command.args(["dryrun", self.flag]).stdin(Stdio::null());
        for file in children(&self.folder)? {
            match file.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                "policy.yaml" => command.arg("--policy").arg(file),
                "desired_status.yaml" => command.arg("--desired-status").arg(file),
                "mappings.yaml" => command.arg("--mappings-file").arg(file),
                "input_stdin.yaml" => command.stdin(File::open(file)?),
                name if name.starts_with("input") => command.arg(file),
                _ => continue,
            };
        }
        Ok(command)
    }
}
