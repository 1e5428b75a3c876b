//! Which entries may take a request, and why the others may not.

use super::Seeker;
use crate::{
    health::Access,
    network::LaneId,
    real,
    spend::Bar,
    text::{Text, text},
    time::Instant,
};

/// The part of a context window that the history may fill and still leave room for an answer.
const USABLE_WINDOW: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// It cannot hold the child's history.
    Unfit,
    Barred(Bar),
    Resting(Instant),
    Probing(Instant),
}

impl Seeker<'_> {
    pub(super) fn has_tried(&self, lane: LaneId) -> bool {
        self.search.tried.contains(&self.network[lane].route)
    }

    pub(super) fn obstacle(&self, lane: LaneId) -> Option<Obstacle> {
        let route = self.network[lane].route;
        if !self.fits(lane) {
            return Some(Obstacle::Unfit);
        }
        if let Some(bar) = self.engine.spend.bar(self.network, route, &self.child.session, self.now) {
            return Some(Obstacle::Barred(bar));
        }
        match self.network[route].health.access(self.now) {
            Access::Open | Access::Probation => None,
            Access::Resting(until) => Some(Obstacle::Resting(until)),
            Access::Probing(until) => Some(Obstacle::Probing(until)),
        }
    }

    /// When an obstacle goes away by itself, at the latest.
    pub(super) fn clears_at(&self, obstacle: Option<Obstacle>) -> Instant {
        match obstacle {
            None => self.now,
            Some(Obstacle::Resting(until) | Obstacle::Probing(until)) => until,
            Some(Obstacle::Barred(bar)) => {
                self.engine.spend.lifts_at(self.network, bar, self.now).unwrap_or(Instant::NEVER)
            }
            Some(Obstacle::Unfit) => Instant::NEVER,
        }
    }

    /// Whether the child may be on a lane. Where it already is, the host compacts the history as it grows.
    fn fits(&self, lane: LaneId) -> bool {
        let route = self.network[lane].route;
        let last_resort =
            || self.child.lane == Some(lane) && !self.pool.entries.iter().any(|entry| self.holds(entry.lane));
        !self.child.unreachable.contains(&route)
            && (self.child.history.last_route() == Some(route) || self.holds(lane) || last_resort())
    }

    fn holds(&self, lane: LaneId) -> bool {
        self.network[self.network[lane].route].facts.as_ref().is_none_or(|facts| {
            let history = &self.child.history;
            facts.context_window.is_none_or(|window| history.tokens() <= USABLE_WINDOW * real(window))
                && !(history.has_images() && facts.images == Some(false))
        })
    }

    /// The position of each standby entry, and when it may take the request.
    pub(super) fn standbys(&self) -> impl Iterator<Item = (usize, Instant)> {
        let mut regulars = None;
        self.pool.entries.iter().enumerate().filter_map(move |(position, entry)| {
            let after = entry.standby_after?;
            let (since, back) = *regulars.get_or_insert_with(|| self.regulars_out());
            let due = since + after;
            Some((position, if back > due { due.min(self.now) } else { due }))
        })
    }

    /// Since when the regular entries have kept this request or others waiting, and when the first is back.
    fn regulars_out(&self) -> (Instant, Instant) {
        let regulars =
            || self.pool.entries.iter().filter(|entry| entry.standby_after.is_none()).map(|entry| entry.lane);
        let out_since =
            |lane: LaneId| self.network[self.network[lane].route].health.rest().map_or(self.now, |rest| rest.out_since);
        // A probe in flight may pass at any moment.
        let back =
            |lane| self.clears_at(self.obstacle(lane).filter(|obstacle| !matches!(obstacle, Obstacle::Probing(_))));
        let since = regulars().map(out_since).max().unwrap_or(self.now).min(self.search.began);
        (since, regulars().map(back).min().unwrap_or(Instant::NEVER))
    }

    pub(super) fn explain(&self, lane: LaneId, obstacle: Obstacle) -> Text {
        match obstacle {
            Obstacle::Unfit => text!("it cannot hold the history", "无法容纳对话历史"),
            Obstacle::Barred(bar) => self.engine.spend.explain(self.network, bar, self.now),
            Obstacle::Resting(_) | Obstacle::Probing(_) => {
                let rest = self.network[self.network[lane].route].health.rest();
                text!("resting: {}", "已暂停：{}", rest.map(|rest| rest.fault.summary()).unwrap_or_default())
            }
        }
    }

    /// Why a child is leaving `lane`, when no attempt there has just failed.
    pub(in crate::engine) fn reason_to_leave(&self, lane: LaneId) -> Text {
        let Some(position) = self.pool.position(lane) else { return text!("no longer listed", "已不在列表中") };
        if let Some(obstacle) = self.obstacle(lane) {
            self.explain(lane, obstacle)
        } else if self.pool.entries[position].standby_after.is_some() {
            text!("a regular entry has room again", "常规条目已有空位")
        } else if self.candidate(position).is_some_and(|here| here.room) {
            text!("the new route is faster", "新路由更快")
        } else {
            text!("no room", "没有空位")
        }
    }
}
