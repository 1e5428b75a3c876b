//! What a failed step means for its request, and what is held against its route or provider.

use std::time::Duration;

use super::{Engine, request::Attempt};
use crate::{
    failure::{Fault, Kind},
    health::Rest,
    network::RouteId,
    protocol::{Effect, Order, Ticket},
    time::Instant,
};

/// A `Retry-After` up to this long pauses a busy provider's queue. A longer one rests the route.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A request that is refused this often while others are served is not just unlucky.
const MOST_REFUSALS: u32 = 12;

impl Engine {
    /// Learns from a step's failure, and says whether the engine sees the step through.
    pub(super) fn failed(&mut self, ticket: Ticket, attempt: &Attempt, fault: &Fault) -> bool {
        let (now, route) = (self.now, self.network[attempt.slot.lane].route);
        let setback = self.setback(Some(route), fault);
        let name = self.network.route_name(route).clone();
        let id = self.requests[&ticket].child.clone();
        let child = self.child_mut(&id);
        child.setback = Some(setback);
        child.trace.fail(&name, fault.summary(), attempt.sent, now);

        let second_chance = self.grant_second_chance(ticket, attempt);
        let crowded_out = self.blame(attempt, fault);
        let luck = self.rng.u64(..);
        let request = self.request_mut(ticket);
        request.refusals += u32::from(crowded_out);
        request.search.refused = crowded_out && request.refusals <= MOST_REFUSALS;
        if !(request.search.refused || second_chance) {
            request.search.tried.push(route);
        }
        request.open = false;
        request.waiting_since = now;
        request.failed = Some(fault.summary());
        request.search.luck = luck;

        let child = &self.children[&id];
        // It was the engine that took this risk, so the child is not to die of it.
        let gambled = (child.on_trial || attempt.slot.probe) && fault.kind != Kind::Own;
        let pool = self.latitude(&self.requests[&ticket], child);
        let switches = pool.is_some_and(|pool| gambled || fault.switches(&pool.failover_on));
        if !switches {
            self.order(ticket, Order::Defer);
        }
        switches
    }

    /// Holds a fault against its route or its provider, and says whether it was only for lack of room.
    fn blame(&mut self, attempt: &Attempt, fault: &Fault) -> bool {
        let (now, lane) = (self.now, attempt.slot.lane);
        let provider = self.network[lane].provider;
        let route = self.network[lane].route;
        let pause = fault.resets_at.map_or(Duration::ZERO, |at| at - now);
        match fault.kind {
            Kind::Own => return false,
            Kind::Throttled if self.network[route].in_flight > 0 && pause <= LONGEST_PAUSE => {
                self.network[provider].gate.refused(attempt.slot.pass, pause, now);
                return true;
            }
            Kind::Throttled => self.network[provider].gate.refuses_all(),
            Kind::Passing if attempt.cut.is_some() && attempt.first_progress.is_none() => {
                let lane = &mut self.network[lane];
                lane.speed.abandoned(now - attempt.sent, now);
                // One straggler costs only its wait. Another, with no progress between them, is a failing route.
                if !lane.outlasted.is_zero() {
                    lane.speed.failed(now);
                }
                lane.outlasted = lane.outlasted.max(now - attempt.sent);
            }
            Kind::Passing | Kind::Other => self.network[lane].speed.failed(now),
            Kind::PlanSpent | Kind::Credential => {}
        }
        self.hold_against(route, fault, attempt.sent);
        false
    }

    fn hold_against(&mut self, route: RouteId, fault: &Fault, sent: Instant) {
        let before = self.network[route].health.rest().map(|rest| rest.fault.kind);
        if !self.network[route].health.failed(fault, sent, self.now, self.rng.f64()) {
            return;
        }
        if before != Some(fault.kind) {
            self.announce_rest(route);
        }
        if fault.kind == Kind::PlanSpent {
            self.share_rest(route);
        }
        self.parked_stirred = true;
        self.review_each(self.network[self.network[route].provider].queue.iter().copied().collect());
    }

    /// Tells the user of a rest that only the owner, or the calendar, can end.
    pub(super) fn announce_rest(&mut self, route: RouteId) {
        let (name, calendar) = (self.network.route_name(route), self.spend.calendar);
        let Some(rest) = self.network[route].health.rest() else { return };
        let advice = match rest.fault.kind {
            Kind::Credential => format!("; check the key of provider {}", name.provider),
            Kind::PlanSpent => {
                rest.fault.resets_at.map(|at| format!("; it resets at {}", calendar.show(at))).unwrap_or_default()
            }
            _ => return,
        };
        self.log(format!("{name} rests until {}: {}{advice}", calendar.show(rest.until), rest.fault.summary()));
    }

    /// Lets everyone have a route whose `rest` has ended.
    pub(super) fn route_is_back(&mut self, route: RouteId, rest: &Rest) {
        if rest.fault.kind == Kind::PlanSpent {
            self.effects.push(Effect::Unshare { route: self.network.route_name(route).clone() });
        }
        self.parked_stirred = true;
        self.stir(self.network[route].provider);
    }
}
