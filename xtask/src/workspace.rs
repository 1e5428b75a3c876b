//! The checkout that the commands work in, and the tools that they install for it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

/// The compilation target of the core as it ships.
pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// The checkout, with a shell at its root.
pub(crate) struct Workspace {
    pub(crate) sh: Shell,
}

impl Workspace {
    pub(crate) fn open() -> Result<Self> {
        let sh = Shell::new()?;
        sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is outside the workspace")?);
        Ok(Self { sh })
    }

    /// The absolute form of a path from the root.
    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.sh.current_dir().join(relative)
    }

    /// A program from the npm development dependencies.
    pub(crate) fn npm_tool(&self, name: &str) -> Cmd<'_> {
        self.sh.cmd(self.path("node_modules/.bin").join(name)).quiet()
    }

    /// Keeps other builds of this checkout waiting until the result is dropped.
    pub(crate) fn lock(&self) -> Result<File> {
        let file = File::create(self.sh.create_dir("target")?.join("xtask.lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// Installs the WebAssembly target and the npm packages, where they are missing or stale.
    pub(crate) fn set_up(&self) -> Result<()> {
        let sh = &self.sh;
        if !sh.path_exists(cmd!(sh, "rustc --print target-libdir --target {WASM_TARGET}").read()?) {
            cmd!(sh, "rustup target add {WASM_TARGET}").run()?;
        }

        let wanted = sh.read_file("package-lock.json")?;
        let installed = "node_modules/.installed-lock.json";
        if sh.read_file(installed).ok().as_ref() != Some(&wanted) {
            // Without `--ignore-scripts`, npm would run `prepare`, which is this build.
            cmd!(sh, "npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error")
                .ignore_stdout()
                .run()?;
            sh.write_file(installed, wanted)?;
        }
        Ok(())
    }

    /// Replaces a file in one step, so that no reader sees half of it. An equal file keeps its modification time.
    pub(crate) fn update(&self, relative: &str, contents: &[u8]) -> Result<()> {
        let path = self.path(relative);
        if fs::read(&path).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        let draft = path.with_extension("draft");
        self.sh.write_file(&draft, contents)?;
        fs::rename(draft, &path).with_context(|| format!("cannot replace {relative}"))
    }
}
