//! Has providers asked what is left of their plans while there is work, and gives their answers to the quota.

use super::{Capacity, RouteId};
use crate::{
    config::Problem,
    protocol::Effect,
    quota::Window,
    route::Id,
    time::{Instant, millis},
    usage::{self, UsageAnswer, UsageRequest},
};

impl Capacity {
    /// Asks for the readings that are due. Work that `is_new` may follow a top-up, so an empty balance is doubted.
    pub(crate) fn read_usage(&mut self, is_new: bool, now: Instant) {
        let mut readings = std::mem::take(&mut self.readings);
        let is_stale = |provider: &Id| {
            let main_agent = self.kept_slots.values().any(|(at, _)| self.provider_name(*at) == provider);
            let is_empty = || self.quota.balances().iter().any(|it| it.provider == *provider && it.amount <= 0.0);
            self.quota.is_reading_stale(provider, main_agent, now) || (is_new && is_empty())
        };
        for (provider, wait) in readings.take_due(now, is_stale) {
            self.effects.push(Effect::ReadUsage { provider, wait_ms: millis(wait) });
        }
        self.readings = readings;
    }

    /// Notes a request to `provider`.
    pub(super) fn note_work(&mut self, provider: &str, now: Instant) {
        self.read_usage(false, now);
        self.readings.used(provider);
    }

    pub(crate) fn usage_request(&self, provider: &str, base_url: Option<&str>) -> Option<UsageRequest> {
        usage::request(self.readings.source(provider)?, provider, base_url)
    }

    pub(crate) fn usage_read(&mut self, provider: &str, answers: &[UsageAnswer], now: Instant) {
        let Some(source) = self.readings.source(provider) else { return };
        let usual = self.workload.usual_step(self.workload.first_prompt());
        self.quota.assume_request(provider, usage::credits(source, "", None, self.calendar().clock(now)).of(usual));
        let outcome = usage::read(source, answers).map(|reading| self.quota_mut().read(provider, reading, now));
        self.readings.settle(provider, outcome.err());
    }

    pub(crate) fn unread_plans(&self) -> Vec<Problem> {
        self.readings.problems()
    }

    /// The windows of the plan of a route's provider, as children have them.
    pub(crate) fn windows(&self, route: RouteId, now: Instant) -> Vec<Window> {
        self.quota.windows(self.provider_name(route.provider), self.has_main_agent(route.provider), now).collect()
    }
}
