//! Images made from static programs, with no container engine and no registry.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use common::objects::text::sha256;
use serde_json::json;
use tar::{Builder, EntryType, Header};

pub struct Image {
    /// Not `latest`, which makes the kubelet pull.
    name: String,
    programs: Vec<PathBuf>,
    entrypoint: Vec<String>,
}

impl Image {
    /// The programs go into `/bin`.
    pub fn new(name: &str, programs: &[PathBuf], entrypoint: &[&str]) -> Self {
        let entrypoint = entrypoint.iter().map(ToString::to_string).collect();
        Self { name: name.to_owned(), programs: programs.to_vec(), entrypoint }
    }

    pub(super) fn import(&self, mut ctr: Command) -> Result<()> {
        let layer = self.layer()?;
        let config = json!({
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": ["PATH=/bin", "HOME=/tmp"], "Entrypoint": self.entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&layer))]},
        });
        let manifest = json!([{"Config": "config.json", "RepoTags": [self.name], "Layers": ["layer.tar"]}]);

        ctr.args(["--namespace=k8s.io", "images", "import", "-"]);
        let mut ctr = ctr.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        let mut archive = Builder::new(ctr.stdin.take().context("no pipe")?);
        append(&mut archive, "manifest.json", EntryType::Regular, 0o644, manifest.to_string().as_bytes())?;
        append(&mut archive, "config.json", EntryType::Regular, 0o644, config.to_string().as_bytes())?;
        append(&mut archive, "layer.tar", EntryType::Regular, 0o644, &layer)?;
        drop(archive.into_inner()?);
        ensure!(ctr.wait()?.success(), "cannot import the image {}", self.name);
        Ok(())
    }

    fn layer(&self) -> Result<Vec<u8>> {
        let mut layer = Builder::new(Vec::new());
        append(&mut layer, "tmp", EntryType::Directory, 0o1777, &[])?;
        append(&mut layer, "bin", EntryType::Directory, 0o755, &[])?;
        for program in &self.programs {
            let path = format!("bin/{}", program.file_name().context("no file name")?.display());
            append(&mut layer, &path, EntryType::Regular, 0o755, &fs::read(program)?)?;
        }
        Ok(layer.into_inner()?)
    }
}

fn append(
    archive: &mut Builder<impl std::io::Write>,
    path: &str,
    kind: EntryType,
    mode: u32,
    content: &[u8],
) -> Result<()> {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(content.len().try_into()?);
    Ok(archive.append_data(&mut header, path, content)?)
}
