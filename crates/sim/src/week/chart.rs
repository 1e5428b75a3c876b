//! Charts how much more than the optimum each router spends.

use yardmaster_chart::{Chart, Group};

use super::{Baseline, Trial};

/// The baselines', then that of `cheapest`.
const COLOURS: [&str; 5] = ["#c9cfd8", "#98a2b0", "#66707e", "#e9a23b", "#2563eb"];

/// A group of bars for each trial that has a metered key.
pub fn chart(trials: &[Trial]) -> Chart {
    Chart {
        title: "Metered spend above the optimum in hindsight, a week".into(),
        note: "Shorter is better. Each group has its own scale.",
        series: Baseline::ALL.map(Baseline::name).into_iter().chain(["cheapest"]).zip(COLOURS).collect(),
        ticks: Vec::new(),
        groups: trials.iter().filter(|trial| trial.mix.has_key()).map(group).collect(),
    }
}

fn group(trial: &Trial) -> Group {
    let least = trial.optimum.spend;
    let excesses = trial.baselines.iter().chain([&trial.cheapest]).map(|outcome| (outcome.spend - least).max(0.0));
    let most = excesses.clone().fold(0.01, f64::max);
    Group {
        name: trial.mix.name(),
        detail: format!("{:?} load; optimum ${least:.2}", trial.load),
        bars: excesses.map(|excess| (format!("${excess:.2}"), Some(excess / most))).collect(),
    }
}
