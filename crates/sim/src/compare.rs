//! Both routers on one kind of traffic, over many seeds.

use std::ops::Range;

use crate::{
    baseline::Baseline,
    kinds::Kind,
    world::{self, Run},
    yardmaster::Yardmaster,
};

/// Times are in seconds, and are medians over the seeds. Counts are means.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The baseline's time.
    pub baseline: f64,
    /// The core's time.
    pub time: f64,
    /// The baseline's time on the same providers without their troubles.
    pub untroubled: f64,
    /// Children that the baseline lost in a run.
    pub baseline_lost: f64,
    /// Children that the core lost in a run.
    pub lost: f64,
    /// The share of its requests that the core abandoned.
    pub abandoned: f64,
    /// The share of its requests that were hedges.
    pub hedged: f64,
    /// How often the core had a child leave its prompt cache in a run.
    pub moves: f64,
    /// How often the baseline did.
    pub baseline_moves: f64,
}

impl Comparison {
    /// Runs `kind` once for each seed, with the pool on `strategy`.
    pub fn of(kind: &Kind, strategy: &str, seeds: Range<u64>) -> Self {
        let (providers, children) = (kind.providers.len(), kind.work.children);
        let under_baseline = |kind: &Kind| -> Vec<_> {
            seeds.clone().map(|seed| world::run(kind, Baseline::new(providers, children), seed)).collect()
        };
        let under_core = |seed| world::run(kind, Yardmaster::new(strategy, providers, children, seed), seed);
        let (theirs, ours): (_, Vec<_>) = (under_baseline(kind), seeds.clone().map(under_core).collect());
        let each = |runs: &[Run], count: fn(&Run) -> u32| mean(runs.iter().map(|run| f64::from(count(run))));
        Self {
            baseline: median_time(&theirs),
            time: median_time(&ours),
            untroubled: median_time(&under_baseline(&kind.untroubled())),
            baseline_lost: each(&theirs, |run| run.lost),
            lost: each(&ours, |run| run.lost),
            abandoned: each(&ours, |run| run.abandoned) / each(&ours, |run| run.requests),
            hedged: each(&ours, |run| run.hedges) / each(&ours, |run| run.requests),
            moves: each(&ours, |run| run.moves),
            baseline_moves: each(&theirs, |run| run.moves),
        }
    }

    /// How many times sooner than the baseline the core finishes.
    pub fn speed_up(&self) -> f64 {
        self.baseline / self.time
    }
}

fn median_time(runs: &[Run]) -> f64 {
    let mut times: Vec<_> = runs.iter().map(|run| run.time).collect();
    times.select_nth_unstable(runs.len() / 2).1.as_secs_f64()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The mean that suits ratios.
pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    mean(ratios.map(f64::ln)).exp()
}
