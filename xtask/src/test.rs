//! Every check of the project, the quickest first.

use anyhow::Result;
use clap::ValueEnum;
use xshell::cmd;

use crate::package;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The stages to run [default: all]
    stages: Vec<Stage>,
    /// Also run the Rust tests that take minutes, such as installing from source
    #[arg(long)]
    slow: bool,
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
