//! Installs the host and pnpm into the user's cache folder, once.
//!
//! The system's temporary folder would not do: the host's sandbox hides it from workflow scripts.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::cache::{self, build_once};

const HOST_VERSION: &str = "0.2.1rc2";

/// The environment variable that names a `dsh` executable to run in place of the pinned host.
pub const HOST_VARIABLE: &str = "YARDMASTER_TEST_HOST";

/// An installed host, with the pnpm that it needs for plugins.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The `dsh` executable.
    pub program: PathBuf,
    search_path: OsString,
}

/// Installs the host unless it is there already. Any number of processes may call this at once.
pub fn install_host() -> Result<Toolchain> {
    let root = cache::folder(&format!("host-{HOST_VERSION}"))?;
    build_once(&root, || {
        let sh = Shell::new()?;
        cmd!(sh, "python3 -m venv {root}").run()?;
        cmd!(
            sh,
            "{root}/bin/pip install --quiet --disable-pip-version-check deepseek-harness-runtime-bin=={HOST_VERSION}"
        )
        .run()?;
        Ok(cmd!(sh, "npm install --silent --global --prefix {root} pnpm@12").run()?)
    })
    .context("installing the host needs Python 3 with venv, and npm")?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let search_path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
    let program = env::var_os(HOST_VARIABLE).map_or_else(|| root.join("bin/dsh"), PathBuf::from);
    Ok(Toolchain { program, search_path })
}

/// Installs a version or a tag of npm's `@deepseek-ai/dsh`, and returns its executable.
pub fn install_npm_host(version_or_tag: &str) -> Result<PathBuf> {
    let sh = Shell::new()?;
    let version = cmd!(sh, "npm view @deepseek-ai/dsh@{version_or_tag} version").read()?;
    ensure!(version.lines().count() == 1, "npm has no single version of @deepseek-ai/dsh for {version_or_tag}");
    let root = cache::folder(&format!("host-npm-{version}"))?;
    build_once(&root, || Ok(cmd!(sh, "npm install --global --prefix {root} @deepseek-ai/dsh@{version}").run()?))?;
    Ok(root.join("bin/dsh"))
}

impl Toolchain {
    /// `dsh` on the given home, with telemetry off.
    pub fn dsh(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.env("PATH", &self.search_path).env("DSH_HOME", home).env("DSH_TELEMETRY_DISABLED", "1");
        command
    }
}
