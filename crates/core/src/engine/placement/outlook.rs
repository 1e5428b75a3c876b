//! What a request can hope for when no entry of its pool is usable.

use std::time::Duration;

use super::{Seeker, eligibility::Obstacle};
use crate::{
    gate::Heed,
    network::LaneId,
    text::{Text, text},
    time::Instant,
};

/// How long a probe that is due waits for room at its provider before it looks again.
const PAUSE: Duration = Duration::from_millis(100);
/// Early probes are apart by this fraction of the outage so far, within these bounds.
const OUTAGE_PER_GAP: u32 = 20;
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_secs(5);
const ROUTES_NAMED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine) enum Outlook {
    /// It may probe this lane ahead of its time.
    Probe(LaneId),
    Wait(Instant),
    Hopeless,
}

impl Seeker<'_> {
    /// The outlook of a request that `gives_up` at that time.
    pub(in crate::engine) fn outlook(&self, gives_up: Instant) -> Outlook {
        let mut standbys = self.standbys().peekable();
        let (early_probe, mut soonest) = (self.early_probe(), Instant::NEVER);
        for (position, entry) in self.pool.entries.iter().enumerate() {
            let lane = &self.network[entry.lane];
            let obstacle = self.obstacle(entry.lane);
            let health = &self.network[lane.route].health;
            let standby = standbys.next_if(|(standby, _)| *standby == position).map_or(self.now, |(_, due)| due);
            let round = self.search.next_round.filter(|_| self.has_tried(entry.lane)).unwrap_or(self.now);
            let back = match obstacle {
                Some(Obstacle::Resting(_)) if self.search.first && health.may_be_mended(self.now) => self.now,
                Some(Obstacle::Resting(until)) => {
                    early_probe.filter(|(lane, _)| *lane == entry.lane).map_or(until, |(_, at)| at.min(until))
                }
                Some(Obstacle::Probing(until)) if self.now < gives_up => until.min(gives_up),
                _ => self.clears_at(obstacle),
            };
            let due = back.max(round).max(standby);
            if due <= self.now
                && self.now <= gives_up
                && self.network[lane.provider].gate.has_room(Heed::All, 0, self.now)
            {
                return Outlook::Probe(entry.lane);
            }
            // A pool with a sound standby is not failing, however long that is kept waiting.
            if due.max(self.now) <= gives_up || (standby > self.now && due == standby) {
                soonest = soonest.min(if due > self.now { due } else { self.now + PAUSE });
            }
        }
        if soonest == Instant::NEVER { Outlook::Hopeless } else { Outlook::Wait(soonest) }
    }

    /// Which resting lane is to be probed ahead of its time, and when.
    ///
    /// The lanes take turns, one at a time, at a pace that adds a small part to the length of the outage.
    fn early_probe(&self) -> Option<(LaneId, Instant)> {
        let resting = self.pool.entries.iter().filter_map(|entry| {
            let rest = self.network[self.network[entry.lane].route].health.open_ended_rest()?;
            matches!(self.obstacle(entry.lane)?, Obstacle::Resting(_) | Obstacle::Probing(_))
                .then_some((entry.lane, rest))
        });
        let (last_tried, out_since) = resting
            .clone()
            .map(|(_, rest)| (rest.last_tried(), rest.out_since))
            .reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)))?;
        let gap = ((last_tried - out_since) / OUTAGE_PER_GAP).clamp(SHORTEST_GAP, LONGEST_GAP);
        resting.min_by_key(|(_, rest)| rest.last_tried()).map(|(lane, _)| (lane, last_tried + gap))
    }

    /// The lane that is due back first, of those that can hold the child's history.
    pub(in crate::engine) fn soonest_back(&self) -> Option<LaneId> {
        let entries = self.pool.entries.iter().map(|entry| (entry, self.obstacle(entry.lane)));
        let fit = entries.filter(|(_, obstacle)| *obstacle != Some(Obstacle::Unfit));
        fit.min_by_key(|(entry, obstacle)| (entry.standby_after, self.clears_at(*obstacle)))
            .map(|(entry, _)| entry.lane)
    }

    /// What keeps each route from serving, `quoting` the providers' own words or not.
    pub(in crate::engine) fn obstacles(&self, quoting: bool) -> String {
        let calendar = self.engine.spend.calendar;
        let describe = |lane: LaneId| {
            let rest = self.network[self.network[lane].route].health.rest();
            let why = match (self.obstacle(lane), rest) {
                (Some(Obstacle::Resting(until)), Some(rest)) if quoting => {
                    format!("{}, resting until {}", rest.fault.in_full(calendar), calendar.show(until))
                }
                (Some(obstacle), _) => self.explain(lane, obstacle).en,
                (None, _) if self.has_tried(lane) => "failed this request".to_owned(),
                (None, _) => "on standby".to_owned(),
            };
            format!("{}: {why}", self.network.route_of(lane))
        };
        let more = self
            .pool
            .entries
            .len()
            .checked_sub(ROUTES_NAMED)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        self.pool
            .entries
            .iter()
            .take(ROUTES_NAMED)
            .map(|entry| describe(entry.lane))
            .chain(more)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// Why the child cannot go on where it is, in a few words.
    pub(in crate::engine) fn cause(&self) -> Text {
        let at_lane = |lane| {
            let route = self.network.route_of(lane);
            let why = self.explain(lane, self.obstacle(lane)?);
            Some(text!("{route}: {}", "{route}：{}", why))
        };
        self.child.lane.and_then(at_lane).unwrap_or_else(|| text!("no usable route", "没有可用的路由"))
    }
}
