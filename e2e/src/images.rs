//! `cargo e2e images`: each binary, the system's libraries that it needs, and the public roots.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use clap::Args;
use common::pki::{self, Bundle};

use crate::{
    cluster::Image,
    workspace::{self, output},
    world::BINARIES,
};

/// No registry can have this name, so a forgotten override never runs a stranger's image.
const PLACEHOLDER: &str = "ballast.invalid";

#[derive(Args)]
pub struct Images {
    /// Where to write BINARY.tar [default: target/images]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

impl Images {
    pub fn run(&self) -> Result<()> {
        if cfg!(debug_assertions) {
            return workspace::run_as_release();
        }
        workspace::build("--bins")?;
        let (folder, scratch) =
            (self.out.clone().unwrap_or_else(|| workspace::path("target/images")), tempfile::tempdir()?);
        fs::create_dir_all(&folder)?;
        for binary in BINARIES {
            let path = folder.join(format!("{binary}.tar"));
            let digest = of(binary, scratch.path())?.write(File::create(&path)?, true)?;
            println!("{}  {:.1} MB  {digest}", path.display(), path.metadata()?.len() as f64 / 1e6);
        }
        Ok(())
    }
}

/// Some of its files are put into `scratch`.
pub fn of(binary: &str, scratch: &Path) -> Result<Image> {
    let (stripped, roots) = (scratch.join(binary), scratch.join("roots.crt"));
    output(Command::new("strip").arg("-o").arg(&stripped).arg(workspace::binary(binary)?))?;
    fs::write(&roots, public_roots()?)?;
    let name = format!("{PLACEHOLDER}/{binary}:{}", env!("CARGO_PKG_VERSION"));
    let image = Image::new(&name, std::slice::from_ref(&stripped), &[binary]).run_by("65532:65532");
    let libraries = output(Command::new("ldd").arg(&stripped))?;
    let libraries = libraries.split_whitespace().filter(|word| word.starts_with('/'));
    Ok(libraries
        .fold(image, |image, library| image.with_file(library, library))
        .with_file("/etc/ssl/certs/ca-certificates.crt", roots))
}

fn public_roots() -> Result<String> {
    let mut bundle = Bundle::default();
    for root in rustls_native_certs::load_native_certs().certs {
        bundle.extend(pki::read(&root).into_iter().flat_map(|read| read.certificates));
    }
    ensure!(
        bundle.certificates().len() > 0,
        "this system has no CA certificates; install them, or name a file in SSL_CERT_FILE"
    );
    Ok(bundle.to_pem())
}
