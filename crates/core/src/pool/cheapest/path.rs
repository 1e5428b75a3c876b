//! The cheapest way through the steps that a child may have left, given that it can move again later.
//!
//! The best route changes as a prompt grows: a plan that counts requests suits long prompts, and one that charges for
//! cached tokens suits short ones. So the steps are cut into stages, and solved from the last to the first.

use std::array;

use crate::{capacity::Workload, quota::Usage};

pub(super) const STAGES: usize = 4;
/// Where stages begin and end, as multiples of the steps that a child usually has left.
const BOUNDS: [f64; STAGES + 1] = [0.0, 0.2, 0.5, 1.0, 4.0];

/// Some consecutive steps.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    /// The chance that the child gets so far. It is taken to be as likely to end at any step.
    pub(super) reached: f64,
    /// How many it can be expected to make, and a usual one.
    pub(super) steps: f64,
    step: Usage,
    /// The tokens that a move at its start has read again.
    pub(super) again: f64,
    /// Its first step, on a route that has the prompt cached and on one that has not.
    warm: Usage,
    cold: Usage,
}

/// What one stage can be expected to take on one route.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fare {
    pub(super) stay: f64,
    /// The extra for coming from another route.
    pub(super) arrival: f64,
}

impl Fare {
    /// With `times` another added.
    pub(super) fn plus(self, other: Self, times: f64) -> Self {
        Self { stay: self.stay + times * other.stay, arrival: self.arrival + times * other.arrival }
    }
}

impl Stage {
    /// The stages of a `run` of so many steps from a `prompt` of so many tokens, of which a move would have some read `again`.
    pub(super) fn all(workload: &Workload, run: f64, prompt: f64, again: f64) -> [Self; STAGES] {
        let growth = run * workload.growth();
        array::from_fn(|index| {
            let (from, length) = (BOUNDS[index], BOUNDS[index + 1] - BOUNDS[index]);
            let (prompt, again) = (prompt + from * growth, again + from * growth);
            // The mean of an exponential distribution that is cut off at `length`.
            let middle = 1.0 - length / length.exp_m1();
            Self {
                reached: (-from).exp(),
                steps: run * ((-from).exp() - (-from - length).exp()),
                step: workload.step(prompt + middle * growth, 0.0),
                again,
                warm: workload.step(prompt, 0.0),
                cold: workload.step(prompt, again),
            }
        })
    }

    /// Its fare, given what one step `takes`.
    pub(super) fn fare(&self, takes: impl Fn(Usage) -> f64) -> Fare {
        let arrival = self.reached * (takes(self.cold) - takes(self.warm)).max(0.0);
        Fare { stay: self.steps * takes(self.step), arrival }
    }
}

/// For each route with these `fares`: the least that all stages from the `first` cost, if it arrives there for that one.
pub(super) fn costs(fares: &[[Fare; STAGES]], first: usize) -> Vec<f64> {
    let (mut staying, mut arriving) = (vec![0.0; fares.len()], vec![0.0; fares.len()]);
    for stage in (first..STAGES).rev() {
        let moving = arriving.iter().copied().fold(f64::INFINITY, f64::min);
        for ((staying, arriving), fares) in staying.iter_mut().zip(&mut arriving).zip(fares) {
            *staying = fares[stage].stay + moving.min(*staying);
            *arriving = *staying + fares[stage].arrival;
        }
    }
    arriving
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_move_counts_only_if_it_saves_more_than_it_costs() {
        let fares = |stays: [f64; STAGES], arrival| stays.map(|stay| Fare { stay, arrival });
        let rising = fares([1.0, 1.0, 5.0, 5.0], 0.0);
        assert_eq!(costs(&[rising, fares([2.0; STAGES], 1.0)], 0), [7.0, 9.0]);
        assert_eq!(costs(&[rising, fares([2.0; STAGES], 9.0)], 0), [12.0, 17.0]);
    }
}
