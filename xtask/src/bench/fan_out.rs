//! Times a fan-out in the real host, from the providers' side, under each scenario and router.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use yardmaster_testkit::{FanOut, Generation, Home, Providers, Request, Template};

use super::scenario::{CHILDREN, PROVIDERS, Router, STEPS, Scenario};
use super::{chart::chart, print_table};
use crate::watch::watch;
use crate::workspace::Workspace;

/// A run is stopped this long after the delegation.
pub(super) const TIME_LIMIT: Duration = Duration::from_mins(1);

#[derive(clap::Args)]
#[group(id = "fan-out")]
pub(super) struct Args {
    /// Time only these fan-outs, and leave the chart as it is
    #[arg(long = "scenario", value_delimiter = ',')]
    scenarios: Vec<Scenario>,
    /// Runs of each fan-out; the median is shown
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
}

/// How a run ended, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    /// Every child finished, the last this long after the delegation.
    Finished(Duration),
    /// The host exited, and this many children had failed.
    Lost(usize),
    /// This many children had not finished at [`TIME_LIMIT`].
    Stopped(usize),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finished(time) => write!(f, "{:.1} s", time.as_secs_f64()),
            Self::Lost(children) => write!(f, "{children} of {CHILDREN} lost"),
            Self::Stopped(children) => write!(f, "{children} unfinished at {} s", TIME_LIMIT.as_secs()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Run {
    pub(super) ending: Ending,
    /// Children's requests that got no whole answer.
    wasted: usize,
}

/// A scenario's median run under each of [`Router::ALL`].
pub(super) struct Comparison {
    pub(super) scenario: Scenario,
    pub(super) runs: Vec<Run>,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let scenarios = if args.scenarios.is_empty() { Scenario::value_variants() } else { &args.scenarios };
    let comparisons = scenarios.iter().map(|&scenario| compare(scenario, args.runs)).collect::<Result<Vec<_>>>()?;

    let rows = comparisons.iter().map(|Comparison { scenario, runs }| {
        let (name, trouble) = scenario.label();
        let figures = runs.iter().map(|run| format!("{} ({})", run.ending, run.wasted));
        [name.into(), trouble.into()].into_iter().chain(figures).collect()
    });
    let title = format!("{CHILDREN} subagents of {STEPS} steps: time to finish (requests wasted)");
    print_table(&title, &[&["scenario", "providers"][..], &Router::ALL.map(Router::name)].concat(), rows);

    if args.scenarios.is_empty() {
        workspace.update("docs/performance.svg", chart(&comparisons).to_string().as_bytes())?;
    }
    Ok(())
}

fn compare(scenario: Scenario, runs: u64) -> Result<Comparison> {
    let median = |router: Router| {
        let mut all = Vec::new();
        for seed in 1..=runs {
            let run = time(scenario, router, seed)?;
            eprintln!("{:9} {:12} seed {seed}: {}", scenario.label().0, router.name(), run.ending);
            all.push(run);
        }
        all.sort_unstable();
        Ok(all[all.len() / 2])
    };
    Ok(Comparison { scenario, runs: Router::ALL.into_iter().map(median).collect::<Result<_>>()? })
}

fn time(scenario: Scenario, router: Router, seed: u64) -> Result<Run> {
    let providers = Providers::start(PROVIDERS.into_iter().zip(scenario.providers()))?;
    providers.seed(seed);
    providers.script(FanOut { calls: router.calls(), steps: STEPS }.script());
    let template = if router == Router::Host { Template::bare("headless")? } else { Template::packed("headless")? };
    let home = Home::new(&template, &providers, Generation::Installed)?;
    home.patch(&router.patch().to_string())?;

    let host = home.run("Delegate.")?;
    let delegated =
        providers.wait("the delegation", |requests| requests.first()?.ended).with_context(|| host.stderr())?;
    let mut stopped = false;
    watch(&host, || {
        if scenario.recovery().is_some_and(|after| delegated.elapsed() >= after) {
            for name in PROVIDERS {
                providers.change(name, |provider| provider.fault = None);
            }
        }
        stopped = delegated.elapsed() >= TIME_LIMIT;
        Ok(if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;

    let requests: Vec<Request> = providers.requests().into_iter().filter(|request| request.task.is_some()).collect();
    let finishes: Vec<_> = requests.iter().filter(|request| request.finished()).filter_map(|last| last.ended).collect();
    let ending = match ((CHILDREN as usize).saturating_sub(finishes.len()), finishes.iter().max()) {
        (0, Some(&last)) => Ending::Finished(last - delegated),
        (missing, _) if stopped => Ending::Stopped(missing),
        (missing, _) => Ending::Lost(missing),
    };
    Ok(Run { ending, wasted: requests.iter().filter(|request| !request.answered()).count() })
}
