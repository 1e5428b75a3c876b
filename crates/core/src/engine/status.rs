//! Reads the engine's state into reports. Reading never changes it.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::Engine;
use crate::{
    IndexMap,
    capacity::{Availability, Class, Demand, Outage, RouteId},
    failure::{Fault, Kind},
    pool::unservable,
    quota::{DayTotal, WindowStatus},
    real,
    report::{Alert, ChildStatus, History, RouteState, RouteStatus, Status, StoredRun, UsageReport, gist},
    route::{Id, Route},
    sharing::Sharing,
    text::text,
    time::{Calendar, Instant, Period, millis},
};

impl Engine {
    /// The status as one `session` sees it, or with `None` as all do. A child's own session stands for its main agent's.
    pub fn status(&self, session: Option<&Id>) -> Status {
        let session = session.map(|id| self.main_session(id));
        let is_shown = |id: &Id| session.is_none_or(|session| session == id);
        let histories = || self.children.histories().filter(|(id, _)| is_shown(id)).map(|(_, history)| history);
        let running = || self.children.iter().filter(|child| is_shown(&child.session)).map(|child| &child.trace);
        let mut children: Vec<_> = histories().flat_map(History::ended).chain(running()).cloned().collect();
        children.sort_by(|a, b| (a.start, &a.label, &a.id).cmp(&(b.start, &b.label, &b.id)));

        let mut answered: IndexMap<Route, u64> = self.configured_routes().into_iter().map(|route| (route, 0)).collect();
        let ongoing = running().flat_map(|child| &child.served);
        for served in ongoing.chain(histories().flat_map(History::served)) {
            *answered.entry(served.route.clone()).or_default() += served.answered;
        }
        Status {
            now: self.clock.now(),
            routes: self.route_statuses(answered, session),
            children,
            budgets: self.budgets(session),
            plans: self.capacity.plan_statuses(self.clock.now()),
            balances: self.capacity.quota().balances(),
            reset_wait: self.scheduler.reset_wait(
                |child| is_shown(&self.children[child].session),
                self.capacity.calendar(),
                self.clock.now(),
            ),
            receipt: histories().filter_map(History::receipt).max_by_key(|receipt| receipt.end).cloned(),
            store: self.store_status(),
            currency: self.capacity.prices().currency(),
            problems: self.problems(),
        }
    }

    /// The run of a `child` that began at `start`, or else its latest.
    pub fn run_of(&self, child: &Id, start: Option<Instant>) -> Option<&ChildStatus> {
        let ended = self.children.histories().flat_map(|(_, history)| history.ended());
        let runs = ended.chain(self.children.get(child).map(|running| &running.trace));
        runs.filter(|run| run.id == *child && start.is_none_or(|start| run.start == start)).max_by_key(|run| run.start)
    }

    /// Whether [`Engine::recall_runs`] is owed for the session of this agent, which may be a child.
    pub fn lacks_runs(&self, agent: &Id) -> bool {
        let session = self.main_session(agent);
        self.is_configured() && !self.children.histories().any(|(id, history)| id == session && history.is_recalled())
    }

    /// Takes in the runs that the ledger has of an agent's session, so that a restart does not empty its reports.
    pub fn recall_runs(&mut self, agent: &Id, stored: &[StoredRun]) {
        let session = stored.first().map_or(self.main_session(agent), |run| &run.session).clone();
        self.children.recall(&session, stored.iter().filter_map(StoredRun::read).collect(), self.clock.now());
    }

    pub(super) fn main_session<'a>(&'a self, id: &'a Id) -> &'a Id {
        let running = self.children.get(id).map(|child| &child.session);
        let ended = || self.children.histories().find(|(_, history)| history.ended().any(|child| child.id == *id));
        running.or_else(|| ended().map(|(main, _)| main)).unwrap_or(id)
    }

    fn route_statuses(&self, answered: IndexMap<Route, u64>, session: Option<&Id>) -> Vec<RouteStatus> {
        let first_tokens = self.capacity.usual_first_tokens();
        let entries = self.rows.pool().into_iter().flat_map(|pool| &pool.entries);
        let entries: FxHashMap<_, _> = entries.map(|entry| (&entry.route, entry)).collect();
        let all = real(answered.values().sum::<u64>().max(1));

        let status = |(route, answered): (Route, u64)| {
            let id = self.capacity.find(&route)?;
            let (slots, entry) = (self.capacity.slots(id), entries.get(&route));
            let effort = entry.and_then(|entry| entry.effort.as_ref());
            let mut status = RouteStatus {
                state: RouteState::Skipped,
                reason: self.capacity.facts(id).and_then(|facts| unservable(facts, effort)),
                detail: None,
                until: None,
                resets_at: None,
                standby: entry.is_some_and(|entry| entry.standby_after.is_some()),
                in_flight: slots.in_flight,
                kept_for_main: slots.kept,
                limit: slots.limit,
                limit_learned: slots.learned,
                queued: self.scheduler.queued(id),
                first_token_ms: first_tokens.get(&route).copied().map(millis),
                answered,
                share: real(answered) / all,
                route,
            };
            if status.reason.is_none() {
                self.fill_in_state(&mut status, id, session.unwrap_or(&"".into()));
            }
            Some(status)
        };
        answered.into_iter().filter_map(status).collect()
    }

    /// Fills in what a route can do, and why if it takes no request.
    fn fill_in_state(&self, status: &mut RouteStatus, route: RouteId, session: &Id) {
        let demand = Demand { class: Class::Movable, session, is_new: false };
        let availability = self.capacity.availability(route, demand, self.clock.now());
        (status.state, status.until) = match availability {
            Availability::Ready => (RouteState::Ready, None),
            Availability::Full { .. } | Availability::Out(Outage::Hung { .. }) => (RouteState::Full, None),
            Availability::Out(Outage::Barred(bar)) => (RouteState::OverBudget, bar.until),
            Availability::Out(Outage::Resting(rest)) if rest.fault.kind == Kind::BadKey => {
                (RouteState::CredentialRefused, Some(rest.until))
            }
            Availability::Out(Outage::Resting(rest)) if !self.capacity.is_scouted(route) => {
                (RouteState::Resting, Some(rest.until))
            }
            Availability::Out(Outage::Resting(_) | Outage::Probing { .. }) => (RouteState::Probing, None),
        };
        let outage = if let Availability::Out(outage) = availability { Some(outage) } else { None };
        // A refusal that is not understood is shown before it has become a rest, since only the owner can read it.
        let fault = match outage {
            Some(outage) => outage.rest().map(|rest| &rest.fault),
            None => self.capacity.complaint(route).filter(|fault| fault.kind == Kind::Unknown),
        };
        status.reason = fault.map(Fault::summary).or_else(|| Some(self.capacity.explain(outage?)));
        status.detail = fault.map(|fault| gist(&fault.detail)).filter(|detail| !detail.is_empty());
        status.resets_at = fault.and_then(|fault| fault.resets_at);
    }

    fn budgets(&self, session: Option<&Id>) -> Vec<WindowStatus> {
        self.capacity.quota().budget_statuses(session.unwrap_or(&"".into()), self.clock.now())
    }

    pub(crate) fn now(&self) -> Instant {
        self.clock.now()
    }

    pub(crate) fn calendar(&self) -> Calendar {
        self.capacity.calendar()
    }

    /// The first day of the present `period`.
    pub fn first_day(&self, period: Period) -> Date {
        period.first_day(self.capacity.calendar().day(self.clock.now()))
    }

    /// Usage in the present `period`, from the ledger's `totals` since its [first day](Engine::first_day).
    pub fn usage(&self, period: Period, totals: &[DayTotal], session: Option<&Id>) -> UsageReport {
        let why = self.capacity.sharing().and_then(Sharing::ledger_fault);
        UsageReport {
            fault: why.map(|why| text!("The ledger is out of use ({}).", "账本不可用（{}）。", why)),
            ..UsageReport::new(period, self.capacity.calendar().day(self.clock.now()), totals, self.budgets(session))
        }
    }

    /// What the owner must hear of at once.
    pub fn alerts(&self) -> Vec<Alert> {
        let wait = self.scheduler.reset_wait(|_| true, self.capacity.calendar(), self.clock.now());
        Alert::all(&self.rows.problems(), self.observed_problems(), wait.map(|wait| wait.text))
    }
}
