//! OCI images, made with no container engine. The same files give the same bytes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use common::objects::text::sha256;
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use tar::{Builder, EntryType, Header};

pub struct Image {
    /// Not `latest`, which makes the kubelet pull.
    name: String,
    /// Where each file comes from, by its path in the image.
    files: BTreeMap<PathBuf, PathBuf>,
    entrypoint: Vec<String>,
    user: &'static str,
}

impl Image {
    /// The programs go into `/bin`.
    pub fn new(name: &str, programs: &[PathBuf], entrypoint: &[&str]) -> Self {
        let placed = |program: &PathBuf| {
            (Path::new("bin").join(program.file_name().unwrap_or_default()), program.clone())
        };
        let entrypoint = entrypoint.iter().map(ToString::to_string).collect();
        Self { name: name.to_owned(), files: programs.iter().map(placed).collect(), entrypoint, user: "" }
    }

    pub fn with_file(mut self, path: &str, source: impl Into<PathBuf>) -> Self {
        self.files.insert(path.trim_start_matches('/').into(), source.into());
        self
    }

    pub fn run_by(self, user: &'static str) -> Self {
        Self { user, ..self }
    }

    /// Writes an OCI archive that `docker load` reads too, and returns the image's digest.
    pub fn write(&self, into: impl Write, compresses: bool) -> Result<String> {
        let (mut layer, mut layer_type) = (self.layer()?, "layer.v1.tar");
        let config = json!({
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": ["PATH=/bin", "HOME=/tmp"], "Entrypoint": self.entrypoint, "User": self.user},
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&layer))]},
        });
        if compresses {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
            gzip.write_all(&layer)?;
            (layer, layer_type) = (gzip.finish()?, "layer.v1.tar+gzip");
        }
        let mut archive = Builder::new(into);
        let mut blob = |type_: &str, content: &[u8]| {
            let (hash, media_type) = (sha256(content), format!("application/vnd.oci.image.{type_}"));
            let path = format!("blobs/sha256/{hash}");
            append(&mut archive, &path, EntryType::Regular, 0o644, content)?;
            anyhow::Ok((
                json!({"mediaType": media_type, "digest": format!("sha256:{hash}"), "size": content.len()}),
                path,
            ))
        };
        let ((config, config_path), (layer, layer_path)) =
            (blob("config.v1+json", config.to_string().as_bytes())?, blob(layer_type, &layer)?);
        let manifest = json!({"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config, "layers": [layer]});
        let (mut manifest, _) = blob("manifest.v1+json", manifest.to_string().as_bytes())?;
        manifest["annotations"] = json!({"io.containerd.image.name": self.full_name(), "org.opencontainers.image.ref.name": self.name.rsplit(':').next()});
        let documents: [(&str, Value); 3] = [
            ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
            ("index.json", json!({"schemaVersion": 2, "manifests": [manifest]})),
            (
                "manifest.json",
                json!([{"Config": config_path, "RepoTags": [self.name], "Layers": [layer_path]}]),
            ),
        ];
        for (path, document) in documents {
            append(&mut archive, path, EntryType::Regular, 0o644, document.to_string().as_bytes())?;
        }
        archive.finish()?;
        Ok(manifest["digest"].as_str().unwrap_or_default().to_owned())
    }

    pub(super) fn import(&self, mut ctr: Command) -> Result<()> {
        ctr.args(["--namespace=k8s.io", "images", "import", "-"]);
        let mut ctr = ctr.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        self.write(ctr.stdin.take().context("no pipe")?, false)?;
        ensure!(ctr.wait()?.success(), "cannot import the image {}", self.name);
        Ok(())
    }

    /// As the kubelet asks for it.
    fn full_name(&self) -> String {
        match self.name.split_once('/') {
            Some((host, _)) if host.contains('.') => self.name.clone(),
            Some(_) => format!("docker.io/{}", self.name),
            None => format!("docker.io/library/{}", self.name),
        }
    }

    fn layer(&self) -> Result<Vec<u8>> {
        let mut layer = Builder::new(Vec::new());
        append(&mut layer, "tmp", EntryType::Directory, 0o1777, &[])?;
        let folders: BTreeSet<_> = self.files.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in folders.into_iter().filter(|folder| *folder != Path::new("")) {
            append(&mut layer, folder, EntryType::Directory, 0o755, &[])?;
        }
        for (path, source) in &self.files {
            let content = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
            append(&mut layer, path, EntryType::Regular, 0o755, &content)?;
        }
        Ok(layer.into_inner()?)
    }
}

fn append(
    archive: &mut Builder<impl Write>,
    path: impl AsRef<Path>,
    kind: EntryType,
    mode: u32,
    content: &[u8],
) -> Result<()> {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(content.len().try_into()?);
    Ok(archive.append_data(&mut header, path, content)?)
}
