//! `cheapest`: each step goes where the rest of its child's work costs least, and among equals ends soonest.
//!
//! ```text
//! a step's cost = (money + quota at its shadow price) / money on the cheapest metered route + seconds lost / patience
//! ```
//!
//! So a plan with quota to spare costs 0, the metered route 1, and a plan whose quota will all be needed about 1.
//! `outlook` finds the shadow prices, and `path` adds up the steps that a child may have left.

mod outlook;
mod path;
mod shadow;
mod terms;

use std::cell::RefCell;

use self::{
    outlook::Outlook,
    path::{Fare, STAGES, Stage},
    terms::{Terms, money, replacement},
};
use super::{Candidate, Choice, Entry, Strategy, cost::least};
use crate::{
    capacity::Target,
    prompt::reading_time,
    quota::Usage,
    text::{Text, text},
};

/// The seconds lost at each step for which it is worth paying the metered price.
const PATIENCE: f64 = 60.0;
/// What a move must save, in metered steps, since the prices are estimates.
const MOVE_MARGIN: f64 = 0.25;
/// Settles a draw in favour of the quota that expires fastest. It is worth a third of a second a step.
const EXPIRY: f64 = 0.005;
/// Beyond so many times the cheapest metered price, dearer routes differ ever less, so that waits still count.
const DEAR: f64 = 4.0;
/// What a running child has left, as a share of a usual child's steps. Too high a figure makes moves look better.
const STEPS_LEFT: f64 = 0.7;

#[derive(Debug)]
pub(super) struct Cheapest {
    targets: Vec<Target>,
    outlook: RefCell<Option<Outlook>>,
}

impl Cheapest {
    pub(super) fn new(entries: &[Entry]) -> Self {
        Self { targets: entries.iter().map(|entry| entry.target).collect(), outlook: RefCell::default() }
    }

    /// For each candidate.
    fn costs(&self, choice: &Choice<'_>) -> Vec<f64> {
        let Choice { capacity, now, .. } = *choice;
        let running = self.targets.iter().map(|target| capacity.residents(*target)).sum();
        let mut outlook = self.outlook.borrow_mut();
        outlook.take_if(|outlook| !outlook.is_current(capacity, running, now));
        let outlook = outlook.get_or_insert_with(|| Outlook::new(capacity, &self.targets, running, now));
        Run::new(choice, outlook).costs()
    }
}

impl Strategy for Cheapest {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        let costs = self.costs(choice);
        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        choice.candidates.iter().zip(costs).filter(|(_, cost)| *cost <= least).map(|(candidate, _)| candidate).collect()
    }

    fn reason_to_start(&self) -> Text {
        text!("it was expected to cost least there", "预计在该路由上花费最少")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        least(self.shortlist(choice), |candidate| [choice.distance(candidate)])
    }

    fn reason_to_move(&self) -> Option<Text> {
        Some(text!("the new route costs less", "新路由花费更少"))
    }
}

/// The rest of a child's work. Its costs are in metered steps.
struct Run<'a> {
    choice: &'a Choice<'a>,
    outlook: &'a Outlook,
    stages: [Stage; STAGES],
    usual: Usage,
    /// The money that a usual step costs without the plans.
    replacement: f64,
    /// The seconds of a step on the fastest candidate: likely, and at most.
    seconds: (f64, f64),
}

impl<'a> Run<'a> {
    fn new(choice: &'a Choice<'a>, outlook: &'a Outlook) -> Self {
        let (Choice { capacity, now, step, .. }, workload) = (*choice, choice.capacity.workload());
        let prompt = step.prompt_tokens.unwrap_or_else(|| workload.first_prompt());
        let (usual, likely) = (workload.usual_step(prompt), choice.usual_step());
        let (share, again) = step.cache.map_or((1.0, 0.0), |(_, tokens)| (STEPS_LEFT, tokens));
        Self {
            choice,
            outlook,
            stages: Stage::all(workload, workload.run() * share, prompt, again),
            usual,
            replacement: replacement(outlook.metered(capacity, usual, now), usual),
            seconds: (likely, choice.fastest(|range| range.most).unwrap_or(likely)),
        }
    }

    /// For each candidate, if the next step goes there.
    fn costs(&self) -> Vec<f64> {
        let Choice { capacity, now, candidates, step, .. } = *self.choice;
        let terms = |candidate: &Candidate| Terms::new(capacity, candidate.entry.target.route, self.usual, now);
        let terms: Vec<_> = candidates.iter().map(terms).collect();
        let mut fares: Vec<_> = candidates.iter().zip(&terms).map(|(it, terms)| self.fares(it, terms)).collect();

        // Each child on a plan that runs out has to move, some way into its work, to the best of the other routes.
        let later = STAGES / 2;
        let onward = path::costs(&fares, later);
        let moves: Vec<_> =
            fares.iter().map(|fares| fares[later].arrival / self.stages[later].reached - MOVE_MARGIN).collect();
        for (index, (fares, terms)) in fares.iter_mut().zip(&terms).enumerate() {
            let risk = self.chance_of_running_out(candidates[index].entry.target, terms).map_or(0.0, |chance| {
                let others = (0..onward.len()).filter(|other| *other != index);
                others.min_by(|a, b| onward[*a].total_cmp(&onward[*b])).map_or(0.0, |best| chance * moves[best])
            });
            for (fare, stage) in fares.iter_mut().zip(&self.stages) {
                fare.arrival += risk * stage.reached;
            }
            match step.cache {
                None => fares[0].arrival = risk,
                Some((cached, _)) if cached == terms.route => fares[0].arrival = 0.0,
                Some(_) => {}
            }
        }
        path::costs(&fares, 0)
    }

    fn fares(&self, candidate: &Candidate, terms: &Terms) -> [Fare; STAGES] {
        let (Choice { capacity, now, .. }, (likely, par)) = (*self.choice, self.seconds);
        let prices = self.outlook.prices(terms.route);
        let price = |step| {
            let quota = terms.draws(step).zip(prices).map(|((_, draw), price)| draw * price);
            (money(terms.rates, step) + quota.sum::<f64>()) / self.replacement
        };
        let dearness = (price(self.usual) / DEAR).max(1.0);
        let scale = (1.0 + dearness.ln()) / dearness;

        let estimate = capacity.estimate(candidate.entry.target, now);
        let slower = estimate.service.map_or(par, |range| range.least.max(par)) * estimate.handicap - par;
        let each_step = (slower + self.choice.cost_of_waiting(candidate, likely)) / PATIENCE
            + EXPIRY / (1.0 + terms.expiring(self.usual, now).ln_1p());
        self.stages.map(|stage| {
            let each_move = reading_time(stage.again) / PATIENCE + MOVE_MARGIN;
            Fare { stay: stage.steps * each_step, arrival: stage.reached * each_move }.plus(stage.fare(price), scale)
        })
    }

    /// That a plan is used up before the child ends, by it and by those that are there.
    fn chance_of_running_out(&self, target: Target, terms: &Terms) -> Option<f64> {
        let Choice { capacity, step, .. } = *self.choice;
        let children = f64::from(capacity.residents(target) + u32::from(step.seat != Some(target)));
        let steps = children * capacity.workload().run();
        terms.steps_left(self.usual).map(|(_, left)| (-left / steps).exp()).reduce(f64::max)
    }
}
