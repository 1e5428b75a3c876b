//! Times each subcommand of `yardmaster` from start to exit, on the `node` of `PATH`.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::print_table;
use super::setup::Setup;
use crate::workspace::Workspace;

const REPEATS: usize = 11;

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let (home, _providers) = Setup::YearOld.install(workspace)?;
    let receipt: Value =
        serde_json::from_slice(&home.command("yardmaster").args(["receipt", "--json"]).output()?.stdout)?;
    let why = format!("yardmaster why {}", receipt["children"][0]["id"].as_str().context("the ledger has no run")?);
    let subcommands = ["check", "status", "usage month", "receipt", "reset"].map(|words| format!("yardmaster {words}"));

    let median = |line: &str| -> Result<Vec<String>> {
        let words: Vec<_> = line.split(' ').collect();
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            let began = Instant::now();
            let output = home.command(words[0]).args(&words[1..]).output()?;
            times.push(began.elapsed());
            ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        }
        times.sort();
        Ok(vec![format!("`{line}`"), format!("{} ms", times[REPEATS / 2].as_millis())])
    };
    let lines = ["node -e 0"].into_iter().chain(subcommands.iter().chain([&why]).map(String::as_str));
    let title = format!("A year's ledger, Node {}: median", cmd!(workspace.sh, "node --version").read()?);
    print_table(&title, &["command", "time"], lines.map(median).collect::<Result<Vec<_>>>()?);
    Ok(())
}
