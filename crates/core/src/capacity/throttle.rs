//! Reads a throttle as the limit of one model, as the limit of its provider, or as an outage.
//!
//! What the route itself was serving explains a refusal first, so that one model's limit holds back no other.
//! The provider's limit is learned when that explains nothing, or when a second model is refused too.

use std::time::Duration;

use super::{Capacity, Permit, Refusal, limiter::Throttle};
use crate::{
    failure::{Fault, Kind},
    time::Instant,
};

/// A stated wait up to this long pauses a busy queue. A longer one rests the route.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Refusals of two models within this time are taken to have one cause.
const TOGETHER: Duration = Duration::from_secs(10);

impl Capacity {
    /// Learns the limit behind the fault of a request whose slot has been freed, if a limit explains it.
    pub(super) fn learn_limit(&mut self, permit: &Permit, fault: &Fault, now: Instant) -> Option<Refusal> {
        let pause = fault.resets_at.map_or(Duration::ZERO, |at| at - now);
        if !matches!(fault.kind, Kind::Throttled | Kind::RateLimited) || pause > LONGEST_PAUSE {
            return None;
        }
        let throttle = Throttle { per_minute: fault.kind == Kind::RateLimited, pause };
        let (id, [at_provider, on_route]) = (permit.target.route, permit.admissions);
        let is_trial = at_provider.is_trial() || on_route.is_trial();
        let loads = [self.tables.provider_load(id.provider), self.tables.route_load(id)];
        let provider = &mut self.tables[id.provider];
        let serving = provider.limiter.refused(at_provider, loads[0]);
        let earlier = if is_trial { None } else { provider.last_throttled.replace((id, now)) };
        let is_second_model = earlier.is_some_and(|(other, at)| other != id && now - at < TOGETHER);

        let route = &mut self.tables[id];
        let serving_on_route = route.limiter.refused(on_route, loads[1]);
        let by_route = route.limiter.learn(on_route, serving_on_route, throttle, now);
        // A provider's limit would have let it in, once the load had fallen.
        let is_refused_anyway =
            route.refused_alone.is_some_and(|(load, at)| permit.sent() > at && (serving < load || throttle.per_minute));
        let suspects_provider = if by_route { is_second_model || at_provider.is_trial() } else { !is_refused_anyway };
        let by_provider =
            suspects_provider && self.tables[id.provider].limiter.learn(at_provider, serving, throttle, now);
        if !by_route {
            let load = if by_provider { serving } else { u32::MAX };
            self.tables[id].refused_alone = Some((load, now));
        }
        if by_route || by_provider {
            return Some(if is_trial { Refusal::OfTrial } else { Refusal::ForRoom });
        }
        self.tables[id.provider].limiter.retract();
        self.tables[id].limiter.retract();
        None
    }
}
