//! The measurements of docs/performance.md. Figures go to standard output as Markdown, progress to standard error.

mod boundary;
mod chart;
mod command;
mod fan_out;
mod interfaces;
mod parsers;
mod scenario;
mod script;
mod setup;
mod sharing;

use anyhow::Result;
use clap::ValueEnum;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use xshell::cmd;

use crate::package;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The sections to run [default: all]
    sections: Vec<Section>,
    #[command(flatten)]
    fan_out: fan_out::Args,
    #[command(flatten)]
    interfaces: interfaces::Args,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// Fan-outs in the real host, with and without the plugin; writes docs/performance.svg
    FanOut,
    /// Realistic traffic on virtual time
    Sim,
    /// Weeks of work on subscriptions, on virtual time; writes docs/week.svg
    Week,
    /// The core, natively
    Core,
    /// The parsers, on awkward input of two sizes
    Parsers,
    /// A request's time and memory, through the WebAssembly boundary
    Boundary,
    /// The time to import the plugin and start its rows
    Load,
    /// What the plugin adds to the host's start-up and to its first delegation
    StartUp,
    /// Dispatch, the tool, saves and /routes in a running host
    Interfaces,
    /// What sharing adds to a request, with 1, 5 and 20 hosts on each back end
    Sharing,
    /// The yardmaster command, on the ledger of a year
    Command,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    package::pack(workspace)?;
    let sh = &workspace.sh;
    let sections = if args.sections.is_empty() { Section::value_variants() } else { &args.sections };
    for section in sections {
        match section {
            Section::FanOut => fan_out::run(workspace, &args.fan_out)?,
            Section::Sim => ["round-robin", "adaptive"].iter().try_for_each(|strategy| {
                cmd!(sh, "cargo run --quiet --release --package yardmaster-sim -- --strategy {strategy}").run()
            })?,
            Section::Week => {
                cmd!(sh, "cargo run --quiet --release --package yardmaster-sim --bin week -- --chart docs/week.svg")
                    .run()?;
            }
            Section::Core => cmd!(sh, "cargo bench --quiet --package yardmaster-core").run()?,
            Section::Parsers => parsers::run(),
            Section::Boundary => boundary::run(workspace)?,
            Section::Load => interfaces::load(workspace, &args.interfaces)?,
            Section::StartUp => interfaces::cold(workspace, &args.interfaces)?,
            Section::Sharing => sharing::run(workspace)?,
            Section::Command => command::run(workspace)?,
            Section::Interfaces => interfaces::warm(workspace, &args.interfaces)?,
        }
    }
    Ok(())
}

fn print_table(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    println!("\n{title}\n\n{}\n", Table::new().load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows));
}
