//! Charts the fan-out comparison.

use std::time::Duration;

use yardmaster_chart::{Chart, Group};

use super::fan_out::{Comparison, Ending, TIME_LIMIT};
use super::scenario::{CHILDREN, Router, STEPS};

/// One for each of [`Router::ALL`].
const COLOURS: [&str; 3] = ["#98a2b0", "#e9a23b", "#2563eb"];

pub(super) fn chart(comparisons: &[Comparison]) -> Chart {
    let tick = |seconds| (format!("{seconds} s"), Duration::from_secs(seconds).div_duration_f64(TIME_LIMIT));
    Chart {
        title: format!("Time to finish {CHILDREN} subagents of {STEPS} steps on three providers"),
        note: "Shorter is better. Hatched: did not finish.",
        series: Router::ALL.map(Router::name).into_iter().zip(COLOURS).collect(),
        ticks: (0..=TIME_LIMIT.as_secs()).step_by(10).map(tick).collect(),
        groups: comparisons.iter().map(group).collect(),
    }
}

fn group(comparison: &Comparison) -> Group {
    let (name, trouble) = comparison.scenario.label();
    let length = |ending: &Ending| match ending {
        Ending::Finished(time) => Some(time.div_duration_f64(TIME_LIMIT)),
        Ending::Lost(_) | Ending::Stopped(_) => None,
    };
    let bars = comparison.runs.iter().map(|run| (run.ending.to_string(), length(&run.ending))).collect();
    Group { name: name.into(), detail: trouble.into(), bars }
}
