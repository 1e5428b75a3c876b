//! Weeks of work on subscriptions: what `cheapest` spends, beside today's rules and the optimum in hindsight.

mod account;
mod baselines;
mod chart;
mod cheapest;
mod demand;
mod market;
mod optimum;
mod wire;
mod world;

use std::ops::Range;

use yardmaster_core::{real, whole};

pub use self::{baselines::Baseline, chart::chart, demand::Load, world::Outcome};
use self::{
    cheapest::Cheapest,
    market::Vendor::{self, Alibaba, DeepseekFlash, DeepseekPro, Glm, Kimi, Minimax, Opencode},
    world::World,
};

/// What one user pays for, and where they live.
#[derive(Debug)]
pub struct Mix {
    /// Plans first.
    vendors: &'static [Vendor],
    hours_east: i8,
    /// Whether `cheapest` was tuned on it, with other seeds.
    pub was_tuned_on: bool,
}

/// Every mix.
pub static MIXES: [Mix; 7] = [
    Mix { vendors: &[Kimi, Glm, DeepseekFlash], hours_east: 8, was_tuned_on: true },
    Mix { vendors: &[Glm, Alibaba, DeepseekPro], hours_east: 8, was_tuned_on: true },
    Mix { vendors: &[Glm, Minimax, DeepseekFlash], hours_east: -8, was_tuned_on: true },
    Mix { vendors: &[Kimi, Glm, Alibaba, DeepseekFlash], hours_east: 8, was_tuned_on: false },
    Mix { vendors: &[Kimi, Opencode, DeepseekPro], hours_east: 1, was_tuned_on: false },
    Mix { vendors: &[Kimi, Minimax, DeepseekFlash], hours_east: -5, was_tuned_on: false },
    Mix { vendors: &[Kimi, Glm, Opencode], hours_east: 8, was_tuned_on: false },
];

impl Mix {
    /// Such as `Kimi, GLM, Flash (UTC+8)`.
    pub fn name(&self) -> String {
        let vendors: Vec<_> = self.vendors.iter().map(|vendor| vendor.name()).collect();
        format!("{} (UTC{:+})", vendors.join(", "), self.hours_east)
    }

    /// Whether a metered key takes what the plans cannot.
    pub fn has_key(&self) -> bool {
        self.vendors.iter().any(|vendor| vendor.is_metered())
    }
}

/// Every router on one mix under one load, as the mean over some seeds.
#[derive(Debug)]
pub struct Trial {
    /// The mix.
    pub mix: &'static Mix,
    /// The load.
    pub load: Load,
    /// With hindsight.
    pub optimum: Outcome,
    /// In the order of [`Baseline::ALL`], each at the setting that did best on these very seeds.
    pub baselines: [Outcome; 4],
    /// The real core.
    pub cheapest: Outcome,
}

impl Outcome {
    /// A mix with a key leaves nothing unfinished, and one without spends nothing, so the two never compete.
    pub fn loss(self) -> f64 {
        self.spend + self.unfinished
    }
}

impl Trial {
    /// Runs it.
    pub fn run(mix: &'static Mix, load: Load, seeds: Range<u64>) -> Self {
        let worlds: Vec<_> = seeds.map(|seed| World::new(mix, load, seed)).collect();
        let mean = |run: &dyn Fn(&World) -> Outcome| {
            worlds.iter().map(run).fold(Outcome::default(), |mean, one| Outcome {
                spend: mean.spend + one.spend / real(worlds.len()),
                unfinished: mean.unfinished + one.unfinished / real(worlds.len()),
            })
        };
        let at_its_best = |baseline: Baseline| {
            let outcomes =
                baseline.settings(&worlds[0]).into_iter().map(|it| mean(&|world| world.run(&mut it.clone())));
            outcomes.min_by(|a, b| a.loss().total_cmp(&b.loss())).expect("a baseline has settings")
        };
        Self {
            mix,
            load,
            optimum: mean(&optimum::optimum),
            baselines: Baseline::ALL.map(at_its_best),
            cheapest: mean(&|world| world.run(&mut Cheapest::new(mix))),
        }
    }

    /// The loss of the best baseline.
    pub fn best_baseline(&self) -> f64 {
        self.baselines.iter().map(|outcome| outcome.loss()).fold(f64::INFINITY, f64::min)
    }

    /// How far `cheapest` is above the optimum, as a share of how far the best baseline is.
    pub fn excess(&self) -> f64 {
        (self.cheapest.loss() - self.optimum.loss()) / (self.best_baseline() - self.optimum.loss())
    }
}
