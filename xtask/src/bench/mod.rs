//! The measurements of docs/performance.md. Figures go to standard output as Markdown, progress to standard error.

mod chart;
mod fan_out;
mod scenario;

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
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// Fan-outs in the real host, with and without the plugin; writes docs/performance.svg
    FanOut,
    /// Realistic traffic on virtual time
    Sim,
    /// The core, natively
    Core,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    package::pack(workspace)?;
    let sh = &workspace.sh;
    let sections = if args.sections.is_empty() { Section::value_variants() } else { &args.sections };
    for section in sections {
        match section {
            Section::FanOut => fan_out::run(workspace, &args.fan_out)?,
            Section::Sim => cmd!(sh, "cargo run --quiet --release --package yardmaster-sim").run()?,
            Section::Core => cmd!(sh, "cargo bench --quiet --package yardmaster-core").run()?,
        }
    }
    Ok(())
}

fn print_table(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    println!("\n{title}\n\n{}\n", Table::new().load_preset(ASCII_MARKDOWN).set_header(header).add_rows(rows));
}
