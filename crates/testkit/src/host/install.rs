//! Installs the host and pnpm into the user's cache folder, once.
//!
//! The system's temporary folder would not do: the host's sandbox hides it from workflow scripts.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub(super) const HOST_VERSION: &str = "0.2.1rc2";

/// An installed host, with the pnpm that it needs for plugins.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The Python environment that holds both; the programs are in its `bin`.
    pub root: PathBuf,
    search_path: OsString,
}

/// Installs the host unless it is there already. Any number of processes may call this at once.
pub fn install_host() -> Result<Toolchain> {
    let cache = dirs::cache_dir().context("this user has no cache folder")?;
    let root = cache.join("dsh-yardmaster").join(format!("host-{HOST_VERSION}"));
    build_once(&root, || {
        let sh = Shell::new()?;
        cmd!(sh, "python3 -m venv {root}").run()?;
        cmd!(
            sh,
            "{root}/bin/pip install --quiet --disable-pip-version-check deepseek-harness-runtime-bin=={HOST_VERSION}"
        )
        .run()?;
        Ok(cmd!(sh, "npm install --silent --global --prefix {root} pnpm@10").run()?)
    })
    .context("installing the host needs Python 3 with venv, and npm")?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let search_path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
    Ok(Toolchain { root, search_path })
}

impl Toolchain {
    /// `dsh` on the given home, with telemetry off.
    pub fn dsh(&self, home: &Path) -> Command {
        let mut command = Command::new(self.root.join("bin/dsh"));
        command.env("PATH", &self.search_path).env("DSH_HOME", home).env("DSH_TELEMETRY_DISABLED", "1");
        command
    }
}

/// Fills `folder` unless an earlier call did. A build that was interrupted starts again from nothing.
pub(super) fn build_once(folder: &Path, build: impl FnOnce() -> Result<()>) -> Result<()> {
    let parent = folder.parent().context("a folder to build has a parent")?;
    fs::create_dir_all(parent)?;
    let lock = File::create(parent.join(".lock"))?;
    lock.lock()?;
    let done = folder.join(".complete");
    if !done.exists() {
        let sh = Shell::new()?;
        sh.remove_path(folder)?;
        sh.create_dir(folder)?;
        build()?;
        File::create(done)?;
    }
    Ok(())
}
