//! What the engine gives the ledger and takes from it: usage, and the plans that any process found spent.

use super::{Engine, request::Attempt};
use crate::{
    config::{Per, Row},
    failure::{Fault, Kind},
    health::Rest,
    network::RouteId,
    prompt::tokens_in,
    protocol::{Effect, Ticket, Usage},
    route::Route,
    spend::{Amount, Ending, LedgerQuery, LedgerState, RequestRow, SharedRest},
    text::{one_line, text},
    time::millis,
    whole,
};

impl Engine {
    /// Books an attempt, by the usage that was reported or else by the bytes that were streamed.
    pub(super) fn record(
        &mut self,
        ticket: Ticket,
        attempt: &Attempt,
        outcome: Ending,
        usage: Option<Usage>,
        streamed: u64,
        fault: Option<&Fault>,
    ) {
        let (now, request, lane) = (self.now, &self.requests[&ticket], attempt.slot.lane);
        let route = self.network[lane].route;
        // A refusal is free. Anything that the provider took on may be billed, though it reported nothing.
        let taken = outcome != Ending::Failed || attempt.first_progress.is_some();
        let prompt = if request.purpose.is_some() { tokens_in(request.prompt_bytes) } else { attempt.size.tokens };
        let estimate =
            Usage { input_tokens: whole(prompt), output_tokens: whole(tokens_in(streamed)), ..Usage::default() };
        let reported = usage.unwrap_or_default();
        let billed = if usage.is_none() && taken { estimate } else { reported };
        let cost = self.network[route].price.map(|price| price.of(billed));

        let child = self.children.get_mut(&request.child).expect("a child outlives its requests");
        let (moved_from, move_reason) = child.last_move.take_if(|_| request.purpose.is_none()).unzip();
        let selection = self.network.selection(lane).clone();
        let row = RequestRow {
            at: now,
            day: self.spend.calendar.day(now),
            session: child.session.clone(),
            child: request.child.clone(),
            policy: child.trace.policy.clone(),
            provider: selection.provider,
            model: selection.model,
            effort: selection.reasoning_effort,
            purpose: request.purpose.clone(),
            input_tokens: reported.input_tokens,
            output_tokens: reported.output_tokens,
            cache_read_tokens: reported.cache_read_tokens,
            cache_write_tokens: reported.cache_write_tokens,
            estimated_tokens: billed.total() - reported.total(),
            cost,
            waited_ms: millis(attempt.waited),
            first_token_ms: attempt.first_progress.map(|at| millis(at - attempt.sent)),
            duration_ms: millis(now - attempt.sent),
            outcome,
            code: fault.map(|fault| fault.code.clone()),
            moved_from: moved_from.map(|route| self.network.route_name(route).to_string()),
            move_reason: move_reason.map(|reason| reason.en),
        };
        let amount = Amount { tokens: billed.total(), cost: cost.unwrap_or(0.0) };
        let answered = outcome == Ending::Answered;
        let session = self.session_mut(&row.session);
        session.tally.request(route, answered, amount);
        session.tally.waited += attempt.waited;
        *session.answered.entry(route).or_default() += u64::from(answered);
        for warning in self.spend.charge(&self.network, route, &row.session, amount, now) {
            self.log(warning);
        }
        self.effects.push(Effect::Record { row: Box::new(row), urgent: !self.network[route].budgets.is_empty() });
    }

    /// What of the ledger [`Engine::absorb`] is to be given.
    pub fn ledger_query(&self) -> LedgerQuery {
        let budgets = &self.network.limits().budgets;
        let today = self.spend.calendar.day(self.now);
        let by_session = budgets.iter().any(|budget| budget.per == Per::Session);
        LedgerQuery {
            since: budgets.iter().filter_map(|budget| budget.per.period()).map(|period| period.first_day(today)).min(),
            sessions: self.sessions.keys().filter(|_| by_session).cloned().collect(),
        }
    }

    /// Takes in what all processes have recorded.
    pub fn absorb(&mut self, state: &LedgerState) {
        self.spend.replace(&mut self.network, &state.days, &state.sessions);
        let mut spent = rustc_hash::FxHashSet::default();
        for SharedRest { provider, model, code, began, until, resets_at } in state.rests.iter().cloned() {
            let route = self.network.route(&Route { provider, model });
            let fault = Fault { kind: Kind::PlanSpent, code: one_line(&code, 64), detail: String::new(), resets_at };
            if self.network[route].health.adopt(fault, began, until) && until > self.now {
                self.announce_rest(route);
            }
            spent.insert(route);
        }
        for route in self.network.routes().filter(|route| !spent.contains(route)) {
            if self.network[route].health.rest().is_some_and(|rest| rest.fault.kind == Kind::PlanSpent) {
                self.network[route].health.reset();
                self.parked_stirred = true;
            }
        }
        self.flow();
    }

    /// Notes why the ledger cannot be used, or with `None` that it can again.
    pub fn ledger_fault(&mut self, why: Option<&str>) {
        self.spend.ledger_fault = why.map(str::to_owned);
        let message = why.map(|why| {
            text!(
                "the ledger is out of use ({why}); routing goes on, but usage is not recorded and routes under a day, week \
                 or month budget are refused. Free some space, or move the file away to start a new one",
                "账本不可用（{why}）；路由照常进行，但不会记录用量，受日、周、月预算约束的路由会被拒绝。请释放磁盘空间，或移走该文件以新建账本"
            )
        });
        self.complain("ledger", Row::Limits, &[], message);
    }

    pub(super) fn share_rest(&mut self, route: RouteId) {
        let Route { provider, model } = self.network.route_name(route).clone();
        if let Some(Rest { fault, began, until, .. }) = self.network[route].health.rest() {
            let rest = SharedRest {
                provider,
                model,
                code: fault.code.clone(),
                began: *began,
                until: *until,
                resets_at: fault.resets_at,
            };
            self.effects.push(Effect::Share { rest });
        }
    }
}
