//! Tags a commit whose tree is the built package, so that installing the tag needs no Rust and runs no script.
//!
//! The commit is made with git's plumbing and an index of its own: no branch, index or work tree changes. Its parent
//! is the source that it was built from.

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::build;
use crate::package::Package;
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let sh = &workspace.sh;
    let changes = cmd!(sh, "git status --porcelain").read()?;
    ensure!(changes.is_empty(), "a release is built from a commit; commit or stash these first:\n{changes}");

    let _lock = build::run(workspace)?;
    let package = Package::collect(workspace)?;
    let tag = format!("v{}", package.version);
    let taken = cmd!(sh, "git tag --list {tag}").read()?;
    ensure!(taken.is_empty(), "the tag {tag} exists; raise `version` in package.json");

    let scratch = sh.create_temp_dir()?;
    let index = scratch.path().join("index");
    for (path, contents) in &package.files {
        let blob = cmd!(sh, "git hash-object -w --stdin").stdin(contents).read()?;
        cmd!(sh, "git update-index --add --cacheinfo 100644 {blob} {path}")
            .env("GIT_INDEX_FILE", &index)
            .quiet()
            .run()?;
    }
    let tree = cmd!(sh, "git write-tree").env("GIT_INDEX_FILE", &index).read()?;
    let message = format!("Release {tag}");
    let commit = cmd!(sh, "git commit-tree {tree} -p HEAD -m {message}").read()?;
    cmd!(sh, "git tag --annotate --message {message} {tag} {commit}").quiet().run()?;

    println!("Tagged {tag}. Publish it with `git push origin {tag}`.");
    Ok(())
}
