//! Changes of a route's health, and who is told of them: waiting requests, the owner and other hosts.

use super::{Capacity, Change, Permit, Rest, RouteId, Target, health::Health};
use crate::{
    failure::{Fault, Kind},
    protocol::Effect,
    time::Instant,
};

impl Capacity {
    pub(crate) fn rest(&self, route: RouteId) -> Option<&Rest> {
        self.tables[route].health.rest()
    }

    /// What was last held against a route, until it answers again.
    pub(crate) fn complaint(&self, route: RouteId) -> Option<&Fault> {
        self.tables[route].health.complaint()
    }

    /// Whether a route has answered, and has not failed since.
    pub(crate) fn is_proven(&self, route: RouteId) -> bool {
        self.tables[route].health.is_proven()
    }

    /// Whether a request is being left open on a route, to learn if it is stalled or only slow.
    pub(crate) fn is_scouted(&self, route: RouteId) -> bool {
        self.tables[route].scouts.count() > 0
    }

    /// Holds against a route the fault of a request that was `sent` at that time.
    pub(crate) fn blame(&mut self, target: Target, fault: &Fault, sent: Instant, now: Instant) {
        if matches!(fault.kind, Kind::Transient | Kind::Unknown) {
            self.tables[target].speed.failed(now);
        }
        let jitter = self.rng.f64();
        self.change_health(target.route, now, |health| health.failed(fault, sent, now, jitter));
    }

    /// Takes a route that shows no progress out of use, and says whether this request should stay open as its scout.
    pub(crate) fn stalled(&mut self, permit: &mut Permit, fault: &Fault, now: Instant) -> bool {
        let (target, sent) = (permit.target, permit.sent());
        self.tables[target].speed.abandoned(now - sent, now);
        self.change_health(target.route, now, |health| health.stalled(fault, sent, now));
        let needs_scout = !self.is_scouted(target.route);
        if let Some(stream) = permit.stream.as_mut().filter(|_| needs_scout) {
            stream.scout = Some(self.tables[target.route].scouts.take());
        }
        needs_scout
    }

    /// Puts back a route that was taken for stalled, on too little evidence to keep it out.
    pub(crate) fn acquit(&mut self, route: RouteId, now: Instant) {
        if self.rest(route).is_some_and(|rest| rest.stalled) {
            self.change_health(route, now, Health::reset);
        }
    }

    /// Ends a route's rest, and forgets its learned limits, on every host.
    pub(crate) fn reset(&mut self, route: RouteId, now: Instant) {
        self.share_reset(route, now);
        self.note_use(route.provider);
        self.tables[route.provider].limiter.reset();
        self.tables[route].limiter.reset();
        self.change_health(route, now, Health::reset);
        self.changes.push(Change::Room(route.provider));
    }

    /// Has every rest of guessed length probed: routes that were out together tend to come back together.
    pub(crate) fn hasten_all(&mut self, now: Instant) {
        let hastened = self.routes().into_iter().filter(|route| self.tables[*route].health.hasten(now));
        self.changes.extend(hastened.map(Change::Route));
    }

    /// The only way in which a rest begins, changes or ends, so that nobody is left with old news.
    pub(super) fn change_health<T>(
        &mut self,
        route: RouteId,
        now: Instant,
        change: impl FnOnce(&mut Health) -> T,
    ) -> T {
        let (before, shared_before) = (self.rest(route).cloned(), self.rest_to_share(route));
        let result = change(&mut self.tables[route].health);
        if self.rest(route) == before.as_ref() {
            return result;
        }
        self.changes.push(Change::Route(route));
        if self.rest_to_share(route) != shared_before {
            self.share_rest(route);
        }
        let is_new =
            |rest: &&Rest| rest.until > now && before.is_none_or(|before| before.fault.kind != rest.fault.kind);
        if let Some(line) = self.rest(route).filter(is_new).and_then(|rest| self.announcement(route, rest)) {
            self.effects.push(Effect::Log { line });
        }
        result
    }

    /// A line for the owner, about a rest that is unlikely to end by itself.
    fn announcement(&self, route: RouteId, rest: &Rest) -> Option<String> {
        let (name, calendar) = (self.route_name(route), self.calendar());
        let advice = match rest.fault.kind {
            Kind::BadKey => format!("; check the key of provider {}", name.provider),
            Kind::PlanSpent => {
                rest.fault.resets_at.map_or_default(|at| format!("; it resets at {}", calendar.show(at)))
            }
            Kind::Unknown => "; it refuses requests that other routes serve, and /routes shows its words".to_owned(),
            _ => return None,
        };
        Some(format!("{name} rests until {}: {}{advice}", calendar.show(rest.until), rest.fault.summary()))
    }
}
