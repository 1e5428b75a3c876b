//! Folders that are built once, and kept between runs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

/// A place in the user's cache folder.
pub(crate) fn folder(name: &str) -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("this user has no cache folder")?.join("dsh-yardmaster").join(name))
}

/// Fills `folder` unless an earlier call did. A build that was interrupted starts again from nothing.
pub(crate) fn build_once(folder: &Path, build: impl FnOnce() -> Result<()>) -> Result<()> {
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
