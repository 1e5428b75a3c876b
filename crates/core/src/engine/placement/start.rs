//! Where a new child starts, under each strategy.

use super::{Candidate, Seeker};
use crate::{
    config::Strategy,
    engine::{Engine, child::Child, request::Search},
    network::LaneId,
    pool::Entry,
    route::Id,
};

/// Costs within this factor of the least are a draw, which is settled by turns.
const DRAW: f64 = 1.01;

impl Engine {
    pub(in crate::engine) fn choose_start(&mut self, id: &Id) {
        self.house(id, None);
        let child = &self.children[id];
        let search = Search::fresh(self.now, self.rng.u64(..));
        let Some(pool) = self.pool_of(child) else { return };
        let seeker = Seeker::new(self, pool, child, &search);
        // With nothing usable it starts anyway, and its first request probes, waits or fails.
        let shortlist = seeker.shortlist();
        let soonest_back = || seeker.soonest_back();
        let fallback =
            if shortlist.is_empty() { soonest_back().or(pool.entries.first().map(|entry| entry.lane)) } else { None };
        let lane = self.rotation.next(&shortlist).or(fallback);
        self.house(id, lane);
    }

    /// Whether a child's lane is still a usable entry of its pool.
    pub(in crate::engine) fn can_stay(&self, child: &Child) -> bool {
        let search = Search::fresh(self.now, 0);
        self.pool_of(child).is_some_and(|pool| Seeker::new(self, pool, child, &search).home(child.lane).is_some())
    }
}

impl Seeker<'_> {
    /// The entries that suit a new child equally well.
    fn shortlist(&self) -> Vec<Entry> {
        let mut candidates = self.regulars();
        if candidates.is_empty() {
            candidates = self.due_standbys();
        }
        if candidates.iter().any(|candidate| !self.has_its_probe(candidate.entry.lane)) {
            candidates.retain(|candidate| !self.has_its_probe(candidate.entry.lane));
        }
        let chosen: Vec<&Candidate> = match self.pool.strategy {
            Strategy::RoundRobin => candidates.iter().collect(),
            Strategy::Random => {
                Vec::from_iter(candidates.iter().min_by(|a, b| self.order(a, 0).total_cmp(&self.order(b, 0))))
            }
            Strategy::Priority => Vec::from_iter(self.cheapest(&candidates, None)),
            Strategy::Fallback => Vec::from_iter(candidates.first()),
            Strategy::Adaptive => {
                let costs: Vec<f64> = self.costs(&candidates).collect();
                let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
                candidates
                    .iter()
                    .zip(costs)
                    .filter(|(_, cost)| *cost <= least * DRAW)
                    .map(|(candidate, _)| candidate)
                    .collect()
            }
        };
        chosen.into_iter().map(|candidate| candidate.entry).collect()
    }

    /// Whether a lane that is not yet proven again already has a child to try it.
    fn has_its_probe(&self, lane: LaneId) -> bool {
        let lane = &self.network[lane];
        lane.residents > 0 && self.network[lane.route].health.access(self.now) == crate::health::Access::Probation
    }
}
