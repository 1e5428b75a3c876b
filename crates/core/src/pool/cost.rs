//! What strategies have in common: the seconds that it costs a step to wait, and to leave its prompt cache.

use super::{Candidate, Choice, Strategy, Tries, WaitReason};
use crate::{capacity::Range, prompt::reading_time};

/// A queue that is long now tends to be long at the next step too.
const WAIT_WEIGHT: f64 = 2.0;
/// What a move must save beyond its time, in steps, since uncached tokens also cost money.
const MOVE_MARGIN: f64 = 0.75;
/// The seconds that a step is taken to need before any has been seen.
const UNKNOWN_STEP: f64 = 1.0;
/// So that any wait loses to room.
const SHORTEST_WAIT: f64 = 0.001;

impl<'a> Choice<'a> {
    /// The least seconds of a step on any candidate, by one `bound` of the estimates.
    pub(super) fn fastest(&self, bound: fn(Range) -> f64) -> Option<f64> {
        let known = self.candidates.iter().filter_map(|it| self.capacity.estimate(it.entry.target, self.now).service);
        known.map(bound).filter(|time| time.is_finite()).reduce(f64::min)
    }

    /// The likely seconds of a step on the fastest candidate.
    pub(super) fn usual_step(&self) -> f64 {
        self.fastest(|range| range.likely).unwrap_or(UNKNOWN_STEP)
    }

    pub(super) fn cost_of_waiting(&self, candidate: &Candidate, usual_step: f64) -> f64 {
        let Some(wait) = candidate.wait else { return 0.0 };
        let target = candidate.entry.target;
        let estimate = self.capacity.estimate(target, self.now);
        let service = estimate.service.map_or(usual_step, |range| range.likely);
        let for_room = self.capacity.expected_wait(target.route, wait.ahead, service, self.now);
        let probe = || (wait.opens_at - self.now).as_secs_f64().min(estimate.first_token.unwrap_or(f64::INFINITY));
        let for_probe = if wait.reason == WaitReason::Probe { probe() } else { 0.0 };
        WAIT_WEIGHT * for_room.max(for_probe).max(SHORTEST_WAIT)
    }

    pub(super) fn cost_of_moving(&self, candidate: &Candidate, usual_step: f64) -> f64 {
        let left = self.step.cache.filter(|(route, _)| *route != candidate.entry.target.route);
        left.map_or(0.0, |(_, tokens)| reading_time(tokens) + MOVE_MARGIN * usual_step)
    }

    /// Leaves a request on its route if the `strategy` keeps it there, or else finds it room. Equal costs go by `rank`.
    pub(super) fn stay_or_fail_over(
        &self,
        strategy: &impl Strategy,
        rank: impl Fn(&Candidate) -> f64,
    ) -> Option<&'a Candidate> {
        let home = self.home();
        if let Some(home) = home.filter(|home| strategy.keeps(home, self.step.tries)) {
            return Some(home);
        }
        let usual_step = self.usual_step();
        let cost = |candidate: &Candidate| {
            // A refused request takes the first room there is.
            let is_free = self.step.tries == Tries::CrowdedOut;
            self.cost_of_waiting(candidate, usual_step)
                + if is_free { 0.0 } else { self.cost_of_moving(candidate, usual_step) }
        };
        let is_open = |other: &&Candidate| home.is_none_or(|home| home.position == other.position || other.has_room());
        least(self.candidates.iter().filter(is_open), |candidate| [cost(candidate), rank(candidate)])
    }
}

/// Whether a route can take a request, or holds it back only by its owner's wish.
pub(super) fn is_worth_keeping(home: &Candidate, tries: Tries) -> bool {
    let has_failed = matches!(tries, Tries::CrowdedOut | Tries::Failed);
    // A learned limit stands for the refusal that the request would have met.
    home.wait.is_none_or(|wait| wait.reason == WaitReason::DeclaredLimit && !has_failed)
}

/// The first candidate with the least key.
pub(super) fn least<'a, const N: usize>(
    candidates: impl IntoIterator<Item = &'a Candidate>,
    key: impl Fn(&Candidate) -> [f64; N],
) -> Option<&'a Candidate> {
    let keyed = candidates.into_iter().map(|candidate| (key(candidate), candidate));
    keyed.reduce(|best, other| if other.0 < best.0 { other } else { best }).map(|(_, candidate)| candidate)
}
