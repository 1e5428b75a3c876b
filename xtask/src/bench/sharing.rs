//! Reports what plugin/bench/sharing.ts measures, and what its exchanges cost the server.

use anyhow::{Context, Result};
use serde::Deserialize;
use yardmaster_testkit::Valkey;

use super::{print_table, script};
use crate::workspace::Workspace;

/// Its times are the median and the 99th percentile, in milliseconds.
#[derive(Deserialize)]
struct Row {
    backend: String,
    hosts: u32,
    routes: u32,
    added: [f64; 2],
    handover: Option<[f64; 2]>,
}

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let valkey = Valkey::start(&[])?;
    let (_, output) = script::run_with(workspace, "sharing", &[("VALKEY_URL", &valkey.url())])?;
    let times = |[median, tail]: [f64; 2]| format!("{median:.2} ms ({tail:.1})");
    let row = |Row { backend, hosts, routes, added, handover }| {
        vec![backend, hosts.to_string(), routes.to_string(), times(added), handover.map_or_default(times)]
    };
    print_table(
        "Sharing, under a limit and a budget: the median (and the 99th percentile)",
        &["back end", "hosts", "routes", "a request with room waits", "a freed slot reaches another host in"],
        serde_json::from_str::<Vec<Row>>(&output)?.into_iter().map(row),
    );
    let statistics = valkey.command("INFO commandstats")?;
    println!(
        "{}",
        statistics.lines().find(|line| line.starts_with("cmdstat_evalsha")).context("no exchange was made")?
    );
    Ok(())
}
