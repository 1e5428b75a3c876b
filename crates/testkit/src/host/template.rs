//! DSH homes with a plugin installed, made once and copied for each run.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::install::{Toolchain, install_host};
use crate::cache::build_once;

fn target() -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    workspace.expect("this crate is two folders deep").join("target")
}

/// The package under test: the one that `YARDMASTER_TEST_PACKAGE` names, or else what `cargo xtask pack` leaves.
pub fn tarball() -> PathBuf {
    env::var_os("YARDMASTER_TEST_PACKAGE").map_or_else(|| target().join("dsh-yardmaster.tgz"), PathBuf::from)
}

/// A DSH home to copy, with one profile (such as `headless` or `web`) set up.
#[derive(Clone, Debug)]
pub struct Template {
    pub(super) toolchain: Toolchain,
    pub(super) path: PathBuf,
    pub(super) profile: String,
}

impl Template {
    /// The host alone.
    pub fn bare(profile: &str) -> Result<Self> {
        Self::cached(profile, (), |template| template.dsh(&["--profile", profile, "--dump-config"]))
    }

    /// The host with the packed [`tarball`] installed.
    pub fn packed(profile: &str) -> Result<Self> {
        Self::packed_after(profile, |_| Ok(()))
    }

    pub(super) fn packed_after(profile: &str, prepare: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        let package = fs::read(tarball()).context("no packed plugin; run `cargo xtask pack`")?;
        Self::cached(profile, &package, |template| {
            prepare(template)?;
            // pnpm reads it again on later commands, by when the original may have been packed anew.
            let copy = template.path.join("dsh-yardmaster.tgz");
            fs::write(&copy, &package)?;
            template.add(&copy.to_string_lossy())
        })
    }

    /// A template that `build` sets up, kept under `target` for as long as `key` stays the same.
    pub fn cached(profile: &str, key: impl Hash, build: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        let (toolchain, mut hasher) = (install_host()?, DefaultHasher::new());
        (&toolchain.program, key).hash(&mut hasher);
        let path = target().join("homes").join(format!("{profile}-{:016x}", hasher.finish()));
        let template = Self { toolchain, path, profile: profile.into() };
        build_once(&template.path, || build(&template))?;
        Ok(template)
    }

    /// Installs whatever `dsh plugin add` takes: a tarball's absolute path, a folder, a git URL.
    pub fn add(&self, spec: &str) -> Result<()> {
        self.dsh(&["plugin", "--profile", &self.profile, "add", spec])
    }

    /// The home's folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn dsh(&self, arguments: &[&str]) -> Result<()> {
        let output = self.toolchain.dsh(&self.path).args(arguments).output()?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "dsh {} failed:\n{}", arguments.join(" "), String::from_utf8_lossy(&said));
        Ok(())
    }
}
