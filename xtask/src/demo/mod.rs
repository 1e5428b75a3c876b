//! Shows the packed plugin at work in the real host. The models are scripted, so no key is needed.

mod board;
mod pool;
mod routed;
mod web;

use anyhow::Result;
use console::style;
use yardmaster_testkit::{Generation, Template};

use crate::package;
use crate::workspace::Workspace;

/// The scripted providers.
const PROVIDERS: [&str; 3] = ["alpha", "beta", "gamma"];

pub(crate) fn run(workspace: &Workspace, web: bool, generation: Generation) -> Result<()> {
    println!("{}", style("Building the plugin and installing it into a scratch DSH home…").dim());
    package::pack(workspace)?;
    if web {
        return web::serve();
    }
    let template = Template::packed("headless")?;
    pool::show(&template, generation)?;
    routed::show(&template, generation)?;
    println!("\nFor the settings page and the live panel, run {}.", style("cargo xtask demo --web").bold());
    Ok(())
}

/// Opens a part of the demo with its title, what will happen, and the configuration that it runs on.
fn introduce(title: &str, plot: &str, patch: &str) {
    println!("\n{}\n{plot}\n", style(title).bold().underlined());
    for line in patch.lines() {
        println!("  {}", style(line).dim());
    }
    println!();
}
