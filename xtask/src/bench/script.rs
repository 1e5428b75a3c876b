//! Runs a script of plugin/bench inside the host, whose Node is the one that the plugin really runs on.

use std::fs;

use anyhow::{Result, ensure};
use xshell::cmd;
use yardmaster_testkit::{Generation, Home, Providers, Template};

use crate::build::esbuild;
use crate::workspace::Workspace;

/// Runs `plugin/bench/<name>.ts` in a home without the plugin. Returns that home, and what the script printed.
pub(super) fn run(workspace: &Workspace, name: &str) -> Result<(Home, String)> {
    run_with(workspace, name, &[])
}

/// Like [`run`], with these environment variables.
pub(super) fn run_with(workspace: &Workspace, name: &str, variables: &[(&str, &str)]) -> Result<(Home, String)> {
    let entry = format!("plugin/bench/{name}.ts");
    eprintln!("running {entry}");
    let source = esbuild(workspace).args([&entry, "--format=esm", "--platform=node"]).read()?;

    let providers = Providers::start([])?;
    let mut home = Home::new(&Template::bare("headless")?, &providers, Generation::Installed)?;
    home.plugin(name, &source)?;
    fs::copy(workspace.path("dist/core.wasm"), home.profile().join("core.wasm"))?;
    let (store, profile) = (workspace.path("dist/store"), home.profile());
    cmd!(workspace.sh, "cp -r {store} {profile}").quiet().run()?;
    // A script ends the process itself, so the main agent's turn means that it threw.
    let output = home.dsh().envs(variables.iter().copied()).args(["--profile", "headless", "Wait."]).output()?;
    let completed = output.status.success() && providers.requests().is_empty();
    ensure!(completed, "{entry} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok((home, String::from_utf8(output.stdout)?))
}
