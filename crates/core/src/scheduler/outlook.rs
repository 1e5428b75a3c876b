//! What a request can hope for when no entry of its pool is usable.

use std::time::Duration;

use super::placement::Placement;
use crate::{
    capacity::{Availability, Outage, Rest, RouteId, Target},
    children::{Fit, Setback},
    pool::{Entry, Tries},
    text::text,
    time::Instant,
};

/// How long a probe that is due waits for room at its provider before it looks again.
const ROOM_CHECK: Duration = Duration::from_millis(100);
/// Early probes are apart by this fraction of the outage so far, within these bounds.
const OUTAGE_PER_GAP: u32 = 20;
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_secs(5);
/// An account is mended by its owner, whose next act is to start a child. So a new child tries it this soon again.
const ACCOUNT_GAP: Duration = Duration::from_secs(5);
const ROUTES_NAMED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outlook {
    /// It may try this target ahead of its time.
    Probe(Target),
    Wait(Instant),
    Hopeless,
}

/// What one entry holds out.
#[derive(Clone, Copy, Debug)]
enum Hope {
    /// A try, at this time.
    Try(Instant),
    /// News, by this time at the latest.
    News(Instant),
}

impl Placement<'_> {
    /// The outlook of a request that `gives_up` at that time. Only one that `is_eager` probes routes before their time.
    pub(super) fn outlook(&self, gives_up: Instant, is_eager: bool) -> Outlook {
        let (early_probe, mut standbys) = (self.early_probe().filter(|_| is_eager), self.standbys().peekable());
        let mut soonest = None::<Instant>;
        for (position, entry) in self.pool.entries.iter().enumerate() {
            let route = entry.target.route;
            let standby = standbys.next_if(|(standby, _)| *standby == position).map(|(_, due)| due);
            let round = self.search.next_round().filter(|_| self.search.has_tried(route));
            let not_before = standby.max(round).unwrap_or_default();
            let look_at = match self.hope(route, early_probe, not_before, gives_up) {
                Some(Hope::Try(at)) if at <= self.now => {
                    if matches!(self.capacity.room(route, self.demand(), self.now), Availability::Ready) {
                        return Outlook::Probe(entry.target);
                    }
                    (self.now < gives_up).then_some(self.now + ROOM_CHECK)
                }
                Some(Hope::Try(at) | Hope::News(at)) => Some(at),
                None => None,
            };
            soonest = soonest.into_iter().chain(look_at).min();
        }
        soonest.map_or(Outlook::Hopeless, Outlook::Wait)
    }

    fn hope(
        &self,
        route: RouteId,
        early: Option<(RouteId, Instant)>,
        not_before: Instant,
        gives_up: Instant,
    ) -> Option<Hope> {
        let try_by = |at: Instant, latest: Instant| Some(at.max(not_before)).filter(|at| *at <= latest).map(Hope::Try);
        if !self.may_use(route) {
            return None;
        }
        match self.outage(route) {
            None => try_by(self.now.min(gives_up), gives_up),
            Some(outage @ Outage::Barred(_)) => try_by(outage.retry_at(), gives_up),
            Some(Outage::Probing { rest, sent, passes }) => {
                let is_in_time = sent <= gives_up + SHORTEST_GAP;
                (is_in_time || rest.verify_at().is_some()).then_some(Hope::News(passes))
            }
            Some(Outage::Hung { .. }) => (self.now < gives_up).then_some(Hope::News(gives_up)),
            Some(Outage::Resting(rest)) if self.search.tries == Tries::NewChild && self.may_be_mended(rest) => {
                try_by(self.now, gives_up)
            }
            Some(Outage::Resting(rest)) if rest.back_at(self.now) <= gives_up.max(self.now) => {
                let early = early.filter(|(first, _)| *first == route).map(|(_, at)| at);
                let in_turn = try_by(early.unwrap_or(rest.until).min(rest.until), gives_up);
                // Nobody gives up on old news. A limit on requests a minute ends just about then.
                in_turn.or_else(|| (rest.last_tried() + SHORTEST_GAP <= gives_up).then_some(Hope::Try(gives_up)))
            }
            // However little patience there is, no child fails of a guess that has not been tested.
            Some(Outage::Resting(rest)) => try_by(rest.verify_at()?, Instant::NEVER),
        }
    }

    fn may_be_mended(&self, rest: &Rest) -> bool {
        rest.is_of_account() && rest.began + ACCOUNT_GAP <= self.now
    }

    /// Which resting route is to be probed ahead of its time, and when.
    ///
    /// The routes take turns, one at a time, at a pace that adds a small part to the length of the outage.
    fn early_probe(&self) -> Option<(RouteId, Instant)> {
        let routes = self.pool.entries.iter().map(|entry| entry.target.route).filter(|route| self.may_use(*route));
        let resting =
            routes.filter_map(|route| Some((route, self.outage(route)?.rest().filter(|it| it.is_open_ended())?)));
        let (last_tried, since) = resting
            .clone()
            .map(|(_, rest)| (rest.last_tried(), rest.since))
            .reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)))?;
        let gap = ((last_tried - since) / OUTAGE_PER_GAP).clamp(SHORTEST_GAP, LONGEST_GAP);
        resting.min_by_key(|(_, rest)| rest.last_tried()).map(|(route, _)| (route, last_tried + gap))
    }

    /// When the last standby that is still to come, and may be sound by then, is due.
    pub(super) fn last_standby_due(&self) -> Option<Instant> {
        let is_sound = |&(position, due): &(usize, Instant)| {
            let route = self.pool.entries[position].target.route;
            self.may_use(route) && self.outage(route).is_none_or(|outage| outage.back_at(self.now) <= due)
        };
        self.standbys()
            .filter(|(_, due)| self.now < *due && *due < Instant::NEVER)
            .filter(is_sound)
            .map(|(_, due)| due)
            .max()
    }

    /// The target that is due back first, of those that can hold the child's history.
    pub(super) fn soonest_back(&self) -> Option<Target> {
        let fit = self.pool.entries.iter().filter(|entry| self.fit(entry.target.route) != Fit::No);
        let retry_at = |entry: &Entry| self.outage(entry.target.route).map(Outage::retry_at);
        fit.min_by_key(|entry| (entry.standby_after, retry_at(entry))).map(|entry| entry.target)
    }

    /// What keeps each route from serving, `quoting` the providers' own words or not.
    pub(super) fn obstacles(&self, quoting: bool) -> String {
        let calendar = self.capacity.calendar();
        let describe = |entry: &Entry| {
            let route = entry.target.route;
            let why = match (self.outage(route), self.obstacle(route)) {
                (Some(Outage::Resting(rest)), _) if quoting => {
                    format!("{}, resting until {}", rest.fault.in_full(calendar), calendar.show(rest.until))
                }
                (_, Some(obstacle)) => obstacle.en,
                _ if self.search.has_tried(route) => "failed this request".to_owned(),
                _ => "on standby".to_owned(),
            };
            format!("{}: {why}", self.capacity.route_name(route))
        };
        let more = self.pool.entries.len().saturating_sub(ROUTES_NAMED);
        let more = (more > 0).then(|| format!("and {more} more"));
        self.pool.entries.iter().take(ROUTES_NAMED).map(describe).chain(more).collect::<Vec<_>>().join("; ")
    }

    /// Why a request on `route` is given up, after a failure of its `own` if it has had one.
    pub(super) fn give_up(&self, route: RouteId, own: Option<&Setback>) -> Setback {
        let message = format!("No listed route can serve it: {}.", self.obstacles(true));
        if let Some(own) = own {
            return Setback { message: format!("{}. {message}", own.message.trim_end_matches('.')), ..own.clone() };
        }
        let name = self.capacity.route_name(route);
        let cause = self.obstacle(route).map(|why| text!("{name}: {}", "{name}：{}", why));
        Setback::new(cause.unwrap_or_else(|| text!("no usable route", "没有可用的路由")), message)
    }
}
