//! The project's commands, run as `cargo xtask <command>`. Each does its own set-up.

mod bench;
mod build;
mod data;
mod demo;
mod package;
mod release;
mod soak;
mod test;
mod watch;
mod workspace;

use anyhow::Result;
use clap::Parser;
use yardmaster_testkit::Generation;

use crate::workspace::Workspace;

/// Builds, tests and releases dsh-yardmaster.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Build the plugin into dist/
    Build,
    /// Build the plugin and write target/dsh-yardmaster.tgz
    Pack,
    /// Run the formatters' checks, the linters and the tests
    Test(test::Args),
    /// Run several real hosts under random faults, edits, kills and outages of the store
    Soak(soak::Args),
    /// Tag the built package as v<version>, to be installed without Rust
    Release,
    /// Show the plugin at work in the real host, on scripted providers
    Demo {
        /// Serve the host's web app, with the settings page and the live panel
        #[arg(long)]
        web: bool,
        /// The host's generation: installed (0.2.1), or 0.2.2, 0.3 or 0.4 by stand-in
        #[arg(long, default_value = "installed", conflicts_with = "web")]
        generation: Generation,
    },
    /// Measure what docs/performance.md reports
    Bench(bench::Args),
}

fn main() -> Result<()> {
    let command = Command::parse();
    let workspace = Workspace::open()?;
    match command {
        Command::Build => build::run(&workspace).map(drop),
        Command::Pack => package::pack(&workspace).map(|tarball| println!("{}", tarball.display())),
        Command::Test(args) => test::run(&workspace, &args),
        Command::Soak(args) => soak::run(&workspace, &args),
        Command::Release => release::run(&workspace),
        Command::Demo { web, generation } => demo::run(&workspace, web, generation),
        Command::Bench(args) => bench::run(&workspace, &args),
    }
}
