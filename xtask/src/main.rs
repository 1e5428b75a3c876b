//! The project's commands, run as `cargo xtask <command>`. Each does its own set-up.

mod bench;
mod build;
mod demo;
mod package;
mod release;
mod test;
mod watch;
mod workspace;

use anyhow::Result;
use clap::Parser;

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
    /// Tag the built package as v<version>, to be installed without Rust
    Release,
    /// Show the plugin at work in the real host, on scripted providers
    Demo {
        /// Serve the host's web app, with the settings page and the live panel
        #[arg(long)]
        web: bool,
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
        Command::Release => release::run(&workspace),
        Command::Demo { web } => demo::run(&workspace, web),
        Command::Bench(args) => bench::run(&workspace, &args),
    }
}
