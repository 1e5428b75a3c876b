//! Reports what plugin/bench/boundary.ts measures: a request's time and memory through the WebAssembly boundary.

use anyhow::Result;
use serde::Deserialize;

use super::{print_table, script};
use crate::workspace::Workspace;

#[derive(Deserialize)]
struct Report {
    node: String,
    costs: Vec<Cost>,
    memory: Vec<Memory>,
}

#[derive(Deserialize)]
struct Cost {
    strategy: String,
    routes: u32,
    waiting: u32,
    micros: f64,
}

/// Bytes in use after so many requests.
#[derive(Deserialize)]
struct Memory {
    requests: u32,
    wasm: f64,
    heap: f64,
}

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let (_, output) = script::run(workspace, "boundary")?;
    let Report { node, costs, memory } = serde_json::from_str(&output)?;

    let rows = costs.into_iter().map(|Cost { strategy, routes, waiting, micros }| {
        vec![strategy, routes.to_string(), waiting.to_string(), format!("{micros:.0} µs")]
    });
    print_table(&format!("One request, on the host's Node {node}"), &["strategy", "routes", "waiting", "time"], rows);

    let megabytes = |bytes: f64| format!("{:.2} MB", bytes / 1e6);
    let rows = memory.iter().map(|at| vec![at.requests.to_string(), megabytes(at.wasm), megabytes(at.heap)]);
    print_table("Memory", &["requests", "core", "JavaScript heap, with the host's"], rows);
    Ok(())
}
