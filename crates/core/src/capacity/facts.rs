//! What this host tells the others and later runs of its routes, and what it takes from them.
//!
//! Stores hold these keys and values, and hosts of other releases read them. What cannot be read is ignored.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use super::{Capacity, Change, Rest, RouteId, Target, concurrency::Lesson, health::Health};
use crate::{
    failure::{Fault, Kind},
    prompt::Size,
    real,
    route::{Id, Route},
    sharing::{Clock, Scope},
    time::Instant,
};

/// Enough for a bound, and few enough to be outweighed soon if a route has changed.
const TIMES_SHARED: usize = 32;
const TIMES_INTERVAL: Duration = Duration::from_secs(5);

/// A rest that the provider asked for. Other faults may be one machine's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SharedRest {
    /// Whether it is for a spent plan, and not a throttle.
    spent: bool,
    code: String,
    began: Instant,
    until: Instant,
    resets_at: Option<Instant>,
}

impl SharedRest {
    fn with_times(self, convert: impl Fn(Instant) -> Instant) -> Self {
        let (began, until, resets_at) = (convert(self.began), convert(self.until), self.resets_at.map(&convert));
        Self { began, until, resets_at, ..self }
    }
}

impl Capacity {
    pub(super) fn rest_to_share(&self, route: RouteId) -> Option<SharedRest> {
        let Rest { fault, began, until, .. } = self.rest(route)?;
        let (spent, code) = (fault.kind == Kind::PlanSpent, fault.code.clone());
        let rest = SharedRest { spent, code, began: *began, until: *until, resets_at: fault.resets_at };
        (spent || matches!(fault.kind, Kind::Throttled | Kind::RateLimited)).then_some(rest)
    }

    pub(super) fn share_rest(&mut self, route: RouteId) {
        let (clock, Route { provider, model }) = (self.store_clock(), self.route_name(route).clone());
        let rest = self.rest_to_share(route).map(|rest| rest.with_times(|at| clock.to_store(at)));
        self.publish(&json!(["rest", provider, model]), &rest);
    }

    pub(super) fn share_reset(&mut self, route: RouteId, now: Instant) {
        let Route { provider, model } = self.route_name(route).clone();
        self.publish(&json!(["reset", provider, model]), &self.store_clock().to_store(now));
    }

    pub(super) fn share_limit(&mut self, Scope { provider, model }: &Scope, lesson: Option<Lesson>, now: Instant) {
        let key = model.as_ref().map_or_else(|| json!(["limit", provider]), |model| json!(["limit", provider, model]));
        self.publish(&key, &(lesson, self.store_clock().to_store(now)));
    }

    /// Shares the first-token times that are new: now and then, or all of them if this host `is_leaving`.
    pub(super) fn share_times(&mut self, is_leaving: bool, now: Instant) {
        let Some(shared) = &mut self.shared else { return };
        let is_due = |target: &Target| is_leaving || self.tables[*target].shared_at + TIMES_INTERVAL <= now;
        for target in shared.newly_timed.extract_if(is_due).collect::<Vec<_>>() {
            let selection = self.selection(target);
            let key = json!(["times", selection.provider, selection.model, selection.reasoning_effort]);
            self.publish(&key, &self.tables[target].first_tokens.latest(TIMES_SHARED));
            self.tables[target].shared_at = now;
        }
    }

    pub(super) fn adopt(&mut self, key: &str, value: &str, now: Instant) -> Option<()> {
        let key: Vec<Option<Id>> = read(key)?;
        let part = |index: usize| key.get(index).cloned().flatten();
        let (provider, clock) = (part(1)?, self.store_clock());
        let route = part(2).map(|model| Route { provider: provider.clone(), model });
        match &*part(0)? {
            "rest" => self.adopt_rest(&route?, read::<Option<SharedRest>>(value)?, clock, now),
            "reset" => {
                let (route, at) = (self.tables.route(&route?), clock.to_local(read(value)?));
                if self.rest(route).is_some_and(|rest| rest.began <= at) {
                    self.change_health(route, now, Health::reset);
                }
            }
            "limit" => {
                let (lesson, at): (Option<Lesson>, Instant) = read(value)?;
                let provider = self.tables.provider(&provider);
                let limiter = match route.map(|route| self.tables.route(&route)) {
                    Some(route) => &mut self.tables[route].limiter,
                    None => &mut self.tables[provider].limiter,
                };
                limiter.concurrency.adopt(lesson, now - clock.to_local(at), now);
                self.changes.push(Change::Room(provider));
            }
            "times" => {
                let target = self.tables.target(&route?.at(part(3)));
                let own = &mut self.tables[target].first_tokens;
                let told = if own.count() == 0 { read::<Vec<[u64; 3]>>(value)? } else { Vec::new() };
                for [tokens, uncached, ms] in told {
                    own.add(Size { tokens: real(tokens.max(1)), uncached: real(uncached) }, Duration::from_millis(ms));
                }
            }
            _ => {}
        }
        Some(())
    }

    fn adopt_rest(&mut self, route: &Route, rest: Option<SharedRest>, clock: Clock, now: Instant) {
        let route = self.tables.route(route);
        match rest.map(|rest| rest.with_times(|at| clock.to_local(at))) {
            Some(SharedRest { spent, code, began, until, resets_at }) if until > now || resets_at > Some(now) => {
                let fault =
                    Fault { resets_at, ..Fault::new(if spent { Kind::PlanSpent } else { Kind::Throttled }, &code) };
                self.change_health(route, now, |health| health.adopt(fault, began, until));
            }
            None if self.rest_to_share(route).is_some() => self.change_health(route, now, Health::reset),
            _ => {}
        }
    }

    fn store_clock(&self) -> Clock {
        self.sharing().map_or_default(crate::sharing::Sharing::clock)
    }

    fn publish(&mut self, key: &serde_json::Value, value: &impl Serialize) {
        if let (Some(shared), Ok(value)) = (&mut self.shared, serde_json::to_string(value)) {
            shared.sharing.publish(key.to_string(), value);
        }
    }
}

fn read<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_str(json).ok()
}
