//! Every check of the project, the quickest first.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use xshell::cmd;
use yardmaster_testkit::{HOST_VARIABLE, install_npm_host};

use crate::package;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The stages to run [default: all]
    stages: Vec<Stage>,
    /// Also run the Rust tests that take minutes, such as installing from source
    #[arg(long)]
    slow: bool,
    /// Run only the contract tests, on this real host: the path of a `dsh` executable, or a version or tag on npm
    #[arg(long, conflicts_with_all = ["stages", "slow"])]
    host: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// rustfmt, Biome, tsc and clippy
    Lint,
    /// The core's tests, and the packed plugin in the real host
    Rust,
    /// The settings page and the panel in Chromium
    Browser,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    // tsc reads the generated types, and the tests install the tarball.
    package::pack(workspace)?;
    if let Some(host) = &args.host {
        return check_host(workspace, host);
    }

    let sh = &workspace.sh;
    let stages = if args.stages.is_empty() { Stage::value_variants() } else { &args.stages };
    for stage in stages {
        let commands = match stage {
            Stage::Lint => vec![
                cmd!(sh, "cargo fmt --all --check"),
                cmd!(sh, "node_modules/.bin/biome check --error-on-warnings"),
                cmd!(sh, "node_modules/.bin/tsc --project plugin/host"),
                cmd!(sh, "node_modules/.bin/tsc --project plugin/web"),
                cmd!(sh, "node_modules/.bin/tsc --project plugin/web/tests"),
                cmd!(sh, "cargo clippy --workspace --all-targets --all-features -- -D warnings"),
            ],
            Stage::Rust => {
                let slow = args.slow.then_some("--include-ignored");
                vec![cmd!(sh, "cargo test --workspace --all-features --no-fail-fast -- {slow...}")]
            }
            Stage::Browser => vec![cmd!(sh, "node_modules/.bin/vitest run")],
        };
        commands.iter().try_for_each(xshell::Cmd::run)?;
    }
    eprintln!("All checks passed.");
    Ok(())
}

fn check_host(workspace: &Workspace, host: &str) -> Result<()> {
    let (sh, program) = (&workspace.sh, executable(host)?);
    let home = sh.create_temp_dir()?;
    let version =
        cmd!(sh, "{program} --version").env("DSH_HOME", home.path()).env("DSH_TELEMETRY_DISABLED", "1").read()?;
    cmd!(sh, "cargo test --package yardmaster-testkit --test e2e installed::contract")
        .env(HOST_VARIABLE, &program)
        .run()?;
    eprintln!("The contract holds on {version}.");
    Ok(())
}

fn executable(host: &str) -> Result<PathBuf> {
    if host.contains(path::MAIN_SEPARATOR) { Ok(path::absolute(host)?) } else { install_npm_host(host) }
}
