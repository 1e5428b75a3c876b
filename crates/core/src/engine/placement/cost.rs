//! Ranks the entries that could take a request by the seconds that each would cost the child:
//!
//! ```text
//! cost = wait for a slot + time of the next few steps + price of leaving the prompt cache
//! ```
//!
//! Only `adaptive` counts the time of steps. It takes routes to be equally fast until the evidence
//! says otherwise, so that noise moves nobody and an unknown route gets tried.

use super::{Candidate, Seeker};
use crate::{config::Strategy, network::LaneId, prompt::reading_time, speed::Range};

/// The steps over which a faster route has to pay back a move.
const HORIZON: f64 = 3.0;
/// A queue that is long now tends to be long at the next step too.
const WAIT_WEIGHT: f64 = 2.0;
/// What a move must save beyond its time, in steps, since uncached tokens also cost money.
const MOVE_MARGIN: f64 = 0.75;
/// How much dearer the busiest route looks to a child with no cache, so that unknown limits are met late.
const CROWDING: f64 = 0.3;
/// The seconds that a step is taken to need before any has been seen.
const UNKNOWN_STEP: f64 = 1.0;
/// So that any wait loses to room.
const SHORTEST_WAIT: f64 = 0.001;

/// What the candidates are measured against.
#[derive(Clone, Copy)]
struct Field {
    /// The likely seconds of a step on the fastest.
    usual: f64,
    /// The seconds that the fastest surely keeps within. Any route that may be as fast counts as that fast.
    par: f64,
    most_load: f64,
}

impl Seeker<'_> {
    /// The candidate that costs least. Equals go by the strategy's order, counted from `here`.
    pub(super) fn cheapest<'c>(&self, candidates: &'c [Candidate], here: Option<LaneId>) -> Option<&'c Candidate> {
        let from = here.and_then(|lane| self.pool.position(lane)).unwrap_or(0);
        let ranked = candidates.iter().zip(self.costs(candidates));
        let order = |candidate| self.order(candidate, from);
        ranked
            .min_by(|(a, x), (b, y)| x.total_cmp(y).then_with(|| order(a).total_cmp(&order(b))))
            .map(|(candidate, _)| candidate)
    }

    pub(super) fn order(&self, candidate: &Candidate, from: usize) -> f64 {
        let (position, count) = (candidate.position, self.pool.entries.len());
        match self.pool.strategy {
            Strategy::Priority | Strategy::Fallback => crate::real(position),
            Strategy::RoundRobin | Strategy::Adaptive => crate::real((position + count - from) % count),
            // The least of exponential draws, each at its entry's rate, falls on an entry by weight.
            Strategy::Random => {
                let seed = fastrand::Rng::with_seed(position as u64).u64(..) ^ self.search.luck;
                -(1.0 - fastrand::Rng::with_seed(seed).f64()).ln() / f64::from(candidate.entry.weight)
            }
        }
    }

    pub(super) fn costs<'c>(&'c self, candidates: &'c [Candidate]) -> impl Iterator<Item = f64> + 'c {
        let field = self.field(candidates);
        let adaptive = self.pool.strategy == Strategy::Adaptive;
        // The other strategies promise a refused request the first room there is.
        let cache = self.child.history.cache(self.now).filter(|_| adaptive || !self.search.refused);
        candidates.iter().map(move |candidate| {
            let lane = candidate.entry.lane;
            let leaving = match cache {
                Some((route, tokens)) if route != self.network[lane].route => {
                    reading_time(tokens) + MOVE_MARGIN * field.usual
                }
                _ => 0.0,
            };
            let steps = if adaptive { HORIZON * self.step_time(candidate, field) } else { 0.0 };
            WAIT_WEIGHT * self.wait(candidate, field) + leaving + steps
        })
    }

    fn field(&self, candidates: &[Candidate]) -> Field {
        let known = candidates.iter().filter_map(|candidate| self.service(candidate.entry.lane));
        let least = |bound: fn(Range) -> f64| known.clone().map(bound).filter(|time| time.is_finite()).reduce(f64::min);
        let usual = least(|range| range.likely).unwrap_or(UNKNOWN_STEP);
        let most_load = candidates.iter().map(|candidate| self.load(candidate)).fold(1.0, f64::max);
        Field { usual, par: least(|range| range.most).unwrap_or(usual), most_load }
    }

    fn wait(&self, candidate: &Candidate, field: Field) -> f64 {
        if candidate.room {
            return 0.0;
        }
        let service = self.service(candidate.entry.lane).map_or(field.usual, |range| range.likely);
        let gate = &self.network[self.network[candidate.entry.lane].provider].gate;
        let for_probe = (candidate.opens - self.now).as_secs_f64();
        gate.expected_wait(candidate.ahead, service, self.now).max(for_probe).max(SHORTEST_WAIT)
    }

    fn step_time(&self, candidate: &Candidate, field: Field) -> f64 {
        let lane = candidate.entry.lane;
        let handicap = if self.is_forgotten(lane) { 1.0 } else { self.network[lane].speed.handicap() };
        let crowding =
            if self.child.answered_on.is_none() { CROWDING * self.load(candidate) / field.most_load } else { 0.0 };
        self.service(lane).map_or(field.par, |range| range.least.max(field.par)) * handicap * (1.0 + crowding)
    }

    /// The other children of a lane, for each unit of its weight.
    fn load(&self, candidate: &Candidate) -> f64 {
        let lane = candidate.entry.lane;
        let others = self.network[lane].residents - u32::from(self.child.lane == Some(lane));
        f64::from(others) / f64::from(candidate.entry.weight)
    }

    fn service(&self, lane: LaneId) -> Option<Range> {
        self.network[lane].speed.service(self.engine.usual_answer.unwrap_or(0.0)).filter(|_| !self.is_forgotten(lane))
    }

    /// Whether what is known of a lane is too old to keep one child from finding out more.
    fn is_forgotten(&self, lane: LaneId) -> bool {
        let lane = &self.network[lane];
        lane.residents == 0 && lane.speed.is_stale(self.engine.usual_answer.unwrap_or(0.0), self.now)
    }
}
