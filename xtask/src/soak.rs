//! The long run of the soak, whose short one is among the tests.

use anyhow::Result;
use xshell::cmd;

use crate::package;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Rounds on each back end, each with nine children and one event. From 60, memory is checked too
    #[arg(long, default_value_t = 100)]
    rounds: u32,
    /// Draws the faults and the events
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    package::pack(workspace)?;
    Ok(cmd!(workspace.sh, "cargo test --package yardmaster-testkit --test e2e soak:: -- --nocapture")
        .env("SOAK_ROUNDS", args.rounds.to_string())
        .env("TESTKIT_SEED", args.seed.to_string())
        .run()?)
}
