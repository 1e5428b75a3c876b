//! Reads the engine's state into reports. Reading never changes it.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{Engine, request::State};
use crate::{
    IndexMap,
    failure::Kind,
    gate::Heed,
    health::Access,
    network::RouteId,
    pool::unservable,
    real,
    report::{BudgetStatus, RouteState, RouteStatus, Status, UsageReport, gist},
    route::{Id, Route},
    spend::DayTotal,
    time::{Period, millis},
};

impl Engine {
    /// The status as one `session` sees it, or with `None` as all do. A child's own session stands for its main agent's.
    pub fn status(&self, session: Option<&Id>) -> Status {
        let session = session.map(|id| self.main_session(id));
        let is_shown = |id: &Id| session.is_none_or(|session| session == id);
        let sessions = || self.sessions.iter().filter(|(id, _)| is_shown(id)).map(|(_, session)| session);
        let running = self.children.values().filter(|child| is_shown(&child.session)).map(|child| &child.trace);
        let mut children: Vec<_> = sessions().flat_map(|session| &session.ended).chain(running).cloned().collect();
        children.sort_by(|a, b| (a.start, &a.label, &a.id).cmp(&(b.start, &b.label, &b.id)));

        let mut answered: IndexMap<Route, u64> = self.configured_routes().into_iter().map(|route| (route, 0)).collect();
        for (route, count) in sessions().flat_map(|session| &session.answered) {
            *answered.entry(self.network.route_name(*route).clone()).or_default() += count;
        }
        Status {
            now: self.now,
            routes: self.route_statuses(answered, session),
            children,
            budgets: self.budgets(session),
            receipt: sessions()
                .filter_map(|session| session.receipt.as_ref())
                .max_by_key(|receipt| receipt.end)
                .cloned(),
            problems: self.problems(),
        }
    }

    fn main_session<'a>(&'a self, id: &'a Id) -> &'a Id {
        let running = self.children.get(id).map(|child| &child.session);
        let ended = || self.sessions.iter().find(|(_, session)| session.ended.iter().any(|child| child.id == *id));
        running.or_else(|| ended().map(|(main, _)| main)).unwrap_or(id)
    }

    fn route_statuses(&self, answered: IndexMap<Route, u64>, session: Option<&Id>) -> Vec<RouteStatus> {
        let mut queued = FxHashMap::<RouteId, usize>::default();
        for request in self.requests.values() {
            if let State::Queued(lane) = request.state {
                *queued.entry(self.network[lane].route).or_default() += 1;
            }
        }
        let lanes = self.network.lanes().map(|lane| &self.network[lane]);
        let first_tokens: FxHashMap<_, _> =
            lanes.filter_map(|lane| Some((lane.route, millis(lane.speed.first_token()?)))).collect();
        let entries = self.settings.pool.config.iter().flat_map(|pool| &pool.entries);
        let entries: FxHashMap<_, _> = entries.map(|entry| (&entry.route, entry)).collect();
        let all = real(answered.values().sum::<u64>().max(1));

        let status = |(route, answered): (Route, u64)| {
            let id = self.network.find(&route)?;
            let (track, entry) = (&self.network[id], entries.get(&route));
            let gate = &self.network[track.provider].gate;
            let mut status = RouteStatus {
                route,
                state: if gate.has_room(Heed::All, 0, self.now) { RouteState::Ready } else { RouteState::Full },
                reason: track
                    .facts
                    .as_ref()
                    .and_then(|facts| unservable(facts, entry.and_then(|entry| entry.effort.as_ref()))),
                detail: None,
                until: None,
                resets_at: None,
                standby: entry.is_some_and(|entry| entry.standby_after.is_some()),
                in_flight: gate.in_flight(),
                limit: gate.limit(),
                limit_learned: gate.is_learned(),
                queued: queued.get(&id).copied().unwrap_or(0),
                first_token_ms: first_tokens.get(&id).copied(),
                answered,
                share: real(answered) / all,
            };
            self.note_trouble(&mut status, id, session);
            Some(status)
        };
        answered.into_iter().filter_map(status).collect()
    }

    /// Fills in why a route takes no request, if it does not.
    fn note_trouble(&self, status: &mut RouteStatus, route: RouteId, session: Option<&Id>) {
        let health = &self.network[route].health;
        if status.reason.is_some() {
            status.state = RouteState::Skipped;
        } else if let Some(bar) = self.spend.bar(&self.network, route, session.unwrap_or(&"".into()), self.now) {
            status.state = RouteState::OverBudget;
            status.reason = Some(self.spend.explain(&self.network, bar, self.now));
            status.until = self.spend.lifts_at(&self.network, bar, self.now);
        } else if let Some(rest) = health.rest() {
            (status.state, status.until) = match health.access(self.now) {
                Access::Open | Access::Probation => return,
                Access::Probing(_) => (RouteState::Probing, None),
                Access::Resting(until) if rest.fault.kind == Kind::Credential => {
                    (RouteState::CredentialRefused, Some(until))
                }
                Access::Resting(until) => (RouteState::Resting, Some(until)),
            };
            status.reason = Some(rest.fault.summary());
            status.detail = Some(gist(&rest.fault.detail)).filter(|detail| !detail.is_empty());
            status.resets_at = rest.fault.resets_at;
        }
    }

    fn budgets(&self, session: Option<&Id>) -> Vec<BudgetStatus> {
        let budgets = self.network.limits().budgets.iter().enumerate();
        let status = |(index, budget)| {
            let used = self.spend.used(&self.network, index, session.unwrap_or(&"".into()), self.now);
            BudgetStatus::new(budget, used, self.spend.renewal(budget, self.now))
        };
        budgets.map(status).collect()
    }

    /// The first day of the present `period`.
    pub fn first_day(&self, period: Period) -> Date {
        period.first_day(self.spend.calendar.day(self.now))
    }

    /// Usage in the present `period`, from the ledger's `totals` since its [first day](Engine::first_day).
    pub fn usage(&self, period: Period, totals: &[DayTotal], session: Option<&Id>) -> UsageReport {
        UsageReport::new(period, self.spend.calendar.day(self.now), totals, self.budgets(session))
    }
}
