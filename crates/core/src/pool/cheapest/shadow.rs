//! Shadow prices: what each limit is worth, when known work is shared out so as to spend the least money.
//!
//! This is the dual of a small linear program. It is smoothed, so that children divide between paths by the softmax
//! of their costs, and solved as Sinkhorn's method does: a limit's price moves by the logarithm of its load.

use super::path::{Fare, STAGES};

/// The smoothing, as a share of what the work would cost in money. It falls from the first to the second.
const HOT: f64 = 0.5;
const COLD: f64 = 0.025;
/// Few, since a delegation waits for them. So the price of a limit that is only just passed comes out low.
pub(super) const ROUNDS: u32 = 50;
/// A plan's nested limits all move at once, so each takes only part of a full step.
const DAMPING: f64 = 0.7;

#[derive(Debug, Default)]
pub(super) struct Program {
    /// What each limit allows.
    limits: Vec<f64>,
    works: Vec<Work>,
}

/// Children that meet the same prices and limits.
#[derive(Debug)]
pub(super) struct Work {
    /// What each stage costs without the plans.
    pub(super) money: [Fare; STAGES],
    /// For each plan, what they would take from its limits.
    pub(super) plans: Vec<Vec<Draw>>,
}

#[derive(Debug)]
pub(super) struct Draw {
    pub(super) limit: usize,
    pub(super) amounts: [Fare; STAGES],
}

/// How work divides over one route's stages.
#[derive(Clone, Copy, Default)]
struct Flow {
    /// The weight of all paths from here on,
    onward: f64,
    /// and the same for work that must come from another route.
    arriving: f64,
    /// The share of the work that makes the stage here.
    share: f64,
}

impl Program {
    /// Adds a limit that allows so much, and gives its position.
    pub(super) fn limit(&mut self, allowed: f64) -> usize {
        self.limits.push(allowed);
        self.limits.len() - 1
    }

    pub(super) fn add(&mut self, work: Work) {
        self.works.push(work);
    }

    /// The money that one more unit of each limit would save. It is approached from below, in so many `rounds`.
    pub(super) fn solve(&self, rounds: u32) -> Vec<f64> {
        let (mut prices, mut flows) = (vec![0.0; self.limits.len()], Vec::new());
        for round in 0..rounds {
            let temperature = HOT * (COLD / HOT).powf((1.5 * f64::from(round) / f64::from(rounds)).min(1.0));
            // For each limit: how much of it is taken, and the money that this saves.
            let mut loads = vec![(0.0, 0.0); prices.len()];
            for work in &self.works {
                work.divide(&prices, temperature, &mut flows);
                for (draws, flows) in work.plans.iter().zip(&flows) {
                    for Draw { limit, amounts } in draws {
                        for ((flow, amount), money) in flows.iter().zip(amounts).zip(&work.money) {
                            loads[*limit].0 += flow.share * amount.stay;
                            loads[*limit].1 += flow.share * money.stay;
                        }
                    }
                }
            }
            let limits = prices.iter_mut().zip(&self.limits).zip(loads);
            for ((price, allowed), (taken, saved)) in limits.filter(|(_, (taken, _))| *taken > 0.0) {
                let overload = (taken / allowed).ln().clamp(-3.0, 3.0);
                *price = (*price + DAMPING * temperature * saved / taken * overload).max(0.0);
            }
        }
        prices
    }
}

impl Work {
    /// Fills in `flows` for each plan and then for the metered route, by the forward-backward algorithm.
    fn divide(&self, prices: &[f64], temperature: f64, flows: &mut Vec<[Flow; STAGES]>) {
        let scale = temperature * self.money.iter().map(|fare| fare.stay).sum::<f64>();
        let weight = |cost: f64| (-(cost / scale).min(40.0)).exp();
        flows.resize(self.plans.len() + 1, [Flow::default(); STAGES]);
        // For each stage, the weight of moving at its start.
        let mut moving = [0.0; STAGES + 1];
        for stage in (0..STAGES).rev() {
            let cost = |draws: &Vec<Draw>| {
                draws.iter().fold(Fare::default(), |sum, it| sum.plus(it.amounts[stage], prices[it.limit]))
            };
            for (flows, fare) in flows.iter_mut().zip(self.plans.iter().map(cost).chain([self.money[stage]])) {
                let onward = weight(fare.stay) * flows.get(stage + 1).map_or(1.0, |it| it.onward + moving[stage + 1]);
                let arriving = if stage == 0 { onward } else { onward * weight(fare.arrival) };
                flows[stage] = Flow { onward, arriving, share: 0.0 };
                moving[stage] += arriving;
            }
        }
        for (stage, moving) in moving.into_iter().enumerate().take(STAGES) {
            let remaining = |flows: &[Flow; STAGES]| {
                let before = stage.checked_sub(1).map_or(0.0, |before| flows[before].share);
                before * flows[stage].onward / (flows[stage].onward + moving)
            };
            let newcomers = (1.0 - flows.iter().map(remaining).sum::<f64>()).max(0.0);
            for flows in flows.iter_mut() {
                flows[stage].share = remaining(flows) + newcomers * flows[stage].arriving / moving;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The price of a plan of `allowed` steps, for 100 steps that save 2 each and 100 that save 1.
    fn price(allowed: f64, rounds: u32) -> f64 {
        let mut program = Program::default();
        let limit = program.limit(allowed);
        let even = |all: f64| [Fare { stay: all / crate::real(STAGES), arrival: all }; STAGES];
        for money in [200.0, 100.0] {
            program.add(Work { money: even(money), plans: vec![vec![Draw { limit, amounts: even(100.0) }]] });
        }
        program.solve(rounds)[limit]
    }

    #[test]
    fn a_limit_is_worth_the_last_work_that_fits_in_it() {
        for (allowed, worth) in [(250.0, 0.0), (150.0, 1.0), (50.0, 2.0)] {
            let (converged, rough) = (price(allowed, 10 * ROUNDS), price(allowed, ROUNDS));
            assert!((converged - worth).abs() < 0.15, "{allowed} is worth {converged}");
            assert!((worth / 2.0..worth + 0.15).contains(&rough), "{allowed} is roughly worth {rough}");
        }
    }
}
