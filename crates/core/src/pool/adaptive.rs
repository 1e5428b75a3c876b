//! `adaptive`: each step goes where it costs its child the fewest seconds.
//!
//! ```text
//! cost = wait for a slot + time of the next few steps + price of leaving the prompt cache
//! ```
//!
//! Routes are taken to be equally fast until the evidence says otherwise, so that noise moves nobody and an
//! unknown route gets tried.

use super::{Candidate, Choice, Strategy, cost::least};
use crate::text::{Text, text};

/// The steps over which a faster route has to pay back a move.
const HORIZON: f64 = 3.0;
/// How much dearer the busiest route looks to a child with no cache, so that unknown limits are met late.
const CROWDING: f64 = 0.3;
/// Costs within this factor of the least are a draw.
const DRAW: f64 = 1.01;

#[derive(Debug)]
pub(super) struct Adaptive;

impl Strategy for Adaptive {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        let cost = cost_in(choice);
        let least = choice.candidates.iter().map(&cost).fold(f64::INFINITY, f64::min);
        choice.candidates.iter().filter(|candidate| cost(candidate) <= least * DRAW).collect()
    }

    fn reason_to_start(&self) -> Text {
        text!("it was expected to finish soonest there", "预计在该路由上最快完成")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        let cost = cost_in(choice);
        least(choice.candidates, |candidate| [cost(candidate), choice.distance(candidate)])
    }

    fn reason_to_move(&self) -> Option<Text> {
        Some(text!("the new route is faster", "新路由更快"))
    }

    fn races(&self) -> bool {
        true
    }
}

fn cost_in(choice: &Choice<'_>) -> impl Fn(&Candidate) -> f64 {
    let usual = choice.usual_step();
    // Any route that may be as fast as the fastest surely is counts as that fast.
    let par = choice.fastest(|range| range.most).unwrap_or(usual);
    let most_load = choice.candidates.iter().map(|candidate| load(choice, candidate)).fold(1.0, f64::max);
    move |candidate| {
        let estimate = choice.capacity.estimate(candidate.entry.target, choice.now);
        let crowding =
            || children_per_slot(choice, candidate).max(1.0 + CROWDING * load(choice, candidate) / most_load);
        let crowding = if choice.step.follows_answer { 1.0 } else { crowding() };
        let step = estimate.service.map_or(par, |range| range.least.max(par)) * estimate.handicap * crowding;
        choice.cost_of_waiting(candidate, usual) + choice.cost_of_moving(candidate, usual) + HORIZON * step
    }
}

/// The other children of an entry, for each unit of its weight.
fn load(choice: &Choice<'_>, candidate: &Candidate) -> f64 {
    others(choice, candidate) / f64::from(candidate.entry.weight)
}

/// How many children would take turns at each slot of an entry. A slot that is free between two steps is no real room.
fn children_per_slot(choice: &Choice<'_>, candidate: &Candidate) -> f64 {
    let limit = choice.capacity.slots(candidate.entry.target.route).limit;
    limit.map_or(0.0, |limit| (others(choice, candidate) + 1.0) / f64::from(limit))
}

fn others(choice: &Choice<'_>, candidate: &Candidate) -> f64 {
    let target = candidate.entry.target;
    f64::from(choice.capacity.residents(target) - u32::from(choice.step.seat == Some(target)))
}
