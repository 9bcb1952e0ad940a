//! The programs that the cluster is made of, fetched once into a cache.

mod conda;
mod system;

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub use conda::MINIO_IMAGE;

pub struct Programs {
    cache: PathBuf,
}

impl Programs {
    pub fn at(cache: PathBuf) -> Self {
        Self { cache }
    }

    pub fn of_this_user() -> Result<Self> {
        let named = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let all_caches = || named("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = named("BALLAST_E2E_CACHE").or_else(|| Some(all_caches()?.join("ballast")));
        Ok(Self::at(std::path::absolute(cache.context("set BALLAST_E2E_CACHE to a folder for downloads")?)?))
    }

    pub fn cache(&self) -> &Path {
        &self.cache
    }

    pub fn fetch_control_plane(&self) -> Result<()> {
        conda::CONTROL_PLANE
            .iter()
            .try_for_each(|package| self.fill(package.file, |into| package.unpack(into)))
    }

    pub fn fetch_node(&self) -> Result<()> {
        conda::NODE.iter().try_for_each(|package| self.fill(package.file, |into| package.unpack(into)))
    }

    pub fn fetch_container_runtime(&self) -> Result<()> {
        self.fill(system::FOLDER, system::unpack_runtime)
    }

    /// Returns the server and `promtool`.
    pub fn fetch_prometheus(&self) -> Result<(PathBuf, PathBuf)> {
        self.fill(conda::PROMETHEUS.file, |into| conda::PROMETHEUS.unpack(into))?;
        self.fill(system::PROMTOOL, system::unpack_promtool)?;
        Ok((
            self.cache.join(conda::PROMETHEUS.file).join("bin/prometheus"),
            self.cache.join(system::PROMTOOL).join("usr/bin/promtool"),
        ))
    }

    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let found = self.folders().map(|folder| folder.join(name)).find(|path| path.is_file());
        found.with_context(|| {
            format!("{name} is not in {}; delete that folder to fetch it again", self.cache.display())
        })
    }

    /// A `PATH` of these programs, then the system's: the kubelet needs `mount`.
    pub fn path(&self) -> Result<OsString> {
        Ok(env::join_paths(self.folders().chain(["/usr/bin", "/bin"].map(PathBuf::from)))?)
    }

    /// Where the unpacked runtime finds the libraries that were unpacked with it.
    pub fn library_path(&self) -> Result<OsString> {
        Ok(env::join_paths(system::LIBRARIES.map(|folder| self.cache.join(system::FOLDER).join(folder)))?)
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let pinned = conda::CONTROL_PLANE
            .iter()
            .chain(&conda::NODE)
            .map(|package| self.cache.join(package.file).join("bin"));
        pinned.chain(system::PROGRAMS.iter().map(|folder| self.cache.join(system::FOLDER).join(folder)))
    }

    /// An entry appears whole or not at all, and two processes never fetch it at once.
    fn fill(&self, entry: &str, unpack: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (entry, partial) = (self.cache.join(entry), self.cache.join("partial"));
        if entry.exists() {
            return Ok(());
        }
        let unwritable = || format!("cannot write to {}; set BALLAST_E2E_CACHE", self.cache.display());
        fs::create_dir_all(&self.cache).with_context(unwritable)?;
        let lock = File::create(self.cache.join("lock")).with_context(unwritable)?;
        lock.lock()?;
        if !entry.exists() {
            if partial.exists() {
                fs::remove_dir_all(&partial)?;
            }
            fs::create_dir(&partial)?;
            unpack(&partial)?;
            fs::rename(partial, entry)?;
        }
        Ok(())
    }
}
