//! Times what a user waits for in the real host, under each [`Setup`]: start-up, delegations, saves and `/routes`.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use yardmaster_testkit::{Call, Host};

use super::print_table;
use super::setup::Setup;
use crate::workspace::Workspace;

/// Each row's id and module.
const MODULES: [(&str, &str); 3] = [
    ("yardmaster", "dsh-yardmaster"),
    ("subagent-default-model", "dsh-yardmaster/pool"),
    ("routed-subagent", "dsh-yardmaster/routed"),
];

#[derive(clap::Args)]
#[group(id = "interfaces")]
pub(super) struct Args {
    /// Repeats of each timing in `load`, `start-up` and `interfaces`; the median is shown
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// How long the main agent's model takes over its first answer in `start-up`
    #[arg(long, default_value_t = 500)]
    think_ms: u64,
}

/// Loads the plugin into hosts that are idle. Unlike [`cold`], this is not drowned in the host's own variation.
pub(super) fn load(workspace: &Workspace, args: &Args) -> Result<()> {
    let mut installs = Vec::new();
    for setup in [Setup::Unconfigured, Setup::Pool, Setup::Small, Setup::Tenfold, Setup::Large] {
        let (home, stand) = setup.install(workspace)?;
        let mut home = home.with_probe()?;
        home.overlay(MODULES.map(|(id, _)| json!({ "id": id, "disabled": true })))?;
        let configs: HashMap<_, _> = setup.rows(0).into_iter().collect();
        let rows = json!(MODULES.map(|(id, module)| (module, configs.get(id).cloned().unwrap_or(json!({})))));
        installs.push((setup, home, stand, rows, Vec::new()));
    }
    for round in 1..=args.repeats {
        eprintln!("load, round {round} of {}", args.repeats);
        for (_, home, stand, rows, runs) in &mut installs {
            let host = home.run("Wait.")?;
            stand.asked()?;
            runs.push(host.ask("load", rows)?);
            drop(host);
            stand.drain()?;
        }
    }
    let table = installs.iter().map(|(setup, .., runs)| {
        let median = |stages: &[usize], clock: &str| {
            let sum = |run: &Value| stages.iter().filter_map(|&stage| run[stage][clock].as_f64()).sum();
            format!("{:.1} ms", quartiles(runs.iter().map(sum).collect())[1])
        };
        let [import, start] = [0, 1].map(|stage| median(&[stage], "elapsed"));
        vec![setup.name().into(), import, start, median(&[0, 1], "mainThread"), median(&[2], "mainThread")]
    });
    print_table("Loading the plugin: median", &["set-up", "import", "start", "main thread, both", "once idle"], table);
    Ok(())
}

/// Starts a host of each set-up in turn, round after round, so that a drift in the machine's speed touches all alike.
pub(super) fn cold(workspace: &Workspace, args: &Args) -> Result<()> {
    let mut installs = Setup::ALL.iter().map(|setup| setup.install(workspace)).collect::<Result<Vec<_>>>()?;
    let mut rounds = Vec::new();
    for round in 0..=args.repeats {
        eprintln!("start-up, round {round} of {}", args.repeats);
        let mut times = [[0.0; 2]; Setup::ALL.len()];
        // Each round begins with another set-up, so that none always has the same place in it.
        for index in (0..installs.len()).cycle().skip(round as usize).take(installs.len()) {
            let (home, stand) = &mut installs[index];
            let spawned = Instant::now();
            let host = home.run("Delegate.")?;
            let start_up = stand.asked()? - spawned;
            thread::sleep(Duration::from_millis(args.think_ms));
            times[index] = [start_up, stand.delegate(subagent)?].map(millis);
            drop(host);
            stand.drain()?;
        }
        rounds.push(times);
    }

    // Round 0 fills the disk cache, and the first set-up is the host alone.
    let figure = |setup: usize, measure: usize| {
        let baseline = |round: &[[f64; 2]]| if setup == 0 { 0.0 } else { round[0][measure] };
        let [low, median, high] =
            quartiles(rounds[1..].iter().map(|round| round[setup][measure] - baseline(round)).collect());
        let sign = if setup > 0 && median >= 0.0 { "+" } else { "" };
        format!("{sign}{median:.0} ms ({low:.0} to {high:.0})")
    };
    let rows =
        (0..).zip(Setup::ALL).map(|(index, setup)| vec![setup.name().into(), figure(index, 0), figure(index, 1)]);
    print_table("A new process: median (quartiles)", &["set-up", "start-up", "first delegation"], rows);
    Ok(())
}

const OPERATIONS: [&str; 7] = [
    "`subagent`",
    "`routed_subagent`",
    "`/routes`",
    "`/routes usage month`",
    "save the pool",
    "save the policies",
    "save the budgets",
];

/// Repeats each of [`OPERATIONS`] in one running host of each set-up.
pub(super) fn warm(workspace: &Workspace, args: &Args) -> Result<()> {
    let setups: Vec<_> = Setup::ALL.into_iter().filter(|&setup| setup != Setup::Pool).collect();
    let columns = setups.iter().map(|&setup| operate(workspace, setup, args.repeats)).collect::<Result<Vec<_>>>()?;
    let rows = OPERATIONS.iter().enumerate().map(|(index, operation)| {
        let cells = columns.iter().map(|column| column.get(index).map_or("–".into(), |time| format!("{time:.1} ms")));
        [operation.to_string()].into_iter().chain(cells).collect()
    });
    let headings: Vec<_> = [""].into_iter().chain(setups.into_iter().map(Setup::name)).collect();
    print_table("A running host: median", &headings, rows);
    Ok(())
}

/// The medians of as many of [`OPERATIONS`] as this set-up has.
fn operate(workspace: &Workspace, setup: Setup, repeats: u32) -> Result<Vec<f64>> {
    eprintln!("interfaces, {}", setup.name());
    let (home, mut stand) = setup.install(workspace)?;
    let home = home.with_probe()?;
    let host = home.run("Delegate.")?;
    let mut medians = Vec::new();
    let mut measure = |operation: &mut dyn FnMut(u32) -> Result<Duration>| -> Result<()> {
        let times = (1..=repeats).map(|repeat| {
            let time = operation(repeat)?;
            host.ask("settle", &Value::Null)?;
            Ok(millis(time))
        });
        medians.push(quartiles(times.collect::<Result<_>>()?)[1]);
        Ok(())
    };

    measure(&mut |_| stand.delegate(subagent))?;
    let rows = setup.rows(0).len();
    if rows > 0 {
        measure(&mut |_| stand.delegate(routed_subagent))?;
        for line in ["/routes", "/routes usage month"] {
            measure(&mut |_| ask(&host, "command", &json!(line)))?;
        }
    }
    for index in 0..rows {
        measure(&mut |edition| {
            let (row, config) = setup.rows(edition).swap_remove(index);
            ask(&host, "save", &json!({ "row": row, "config": config }))
        })?;
    }
    Ok(medians)
}

fn subagent(task: u32) -> Call {
    Call::delegate("subagent", task)
}

fn routed_subagent(task: u32) -> Call {
    Call::delegate("routed_subagent", task).with("model", "p0-m0").with("reasoning_effort", "default")
}

fn ask(host: &Host, operation: &str, arguments: &Value) -> Result<Duration> {
    let began = Instant::now();
    let answer = host.ask(operation, arguments)?;
    let time = began.elapsed();
    ensure!(operation != "command" || answer["kind"] == "success", "{arguments} answered {answer}");
    Ok(time)
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
