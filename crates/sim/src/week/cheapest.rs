//! The real core under `strategy: cheapest`. It knows only what a user would configure and what providers tell it.

use serde_json::{Value, json};
use yardmaster_core::{
    Delegation, Dispatch, Effect, Engine, Failure, Id, Identity, Instant, ModelCall, Order, Outcome, Prompt,
    RequestedRoute, Row, Selection, Settlement, Ticket, Usage, UsageAnswer,
};

use super::{
    Mix,
    account::Account,
    market::{HOUR, Time, Tokens},
    real, wire,
    world::{Request, Router},
};

/// 1 February 2027, 00:00 UTC.
const START: Time = 1_801_440_000;
const BYTES_PER_TOKEN: u64 = 4;

/// Providers are named by their positions.
pub(super) struct Cheapest {
    engine: Engine,
    /// The seconds from the epoch at which the user's first Monday begins.
    start: Time,
}

impl Cheapest {
    pub(super) fn new(mix: &Mix) -> Self {
        let vendors = || mix.vendors.iter().enumerate().map(|(index, vendor)| (index.to_string(), *vendor));
        let models: Value = vendors().map(|(id, _)| json!({ "provider": id, "model": "m" })).collect();
        let plans: Value = vendors().filter_map(|(id, it)| Some((id, json!({ "plan": wire::plan(it)? })))).collect();
        let prices: Value = vendors().filter_map(|(id, it)| Some((id, json!({ "m": wire::price(it)? })))).collect();
        // No router may put work off, so that all serve the same requests at the same times.
        let limits = json!({ "providers": plans, "prices": prices, "maxWaitMs": 0, "maxResetWaitMs": 0 });

        let mut engine = Engine::new(0);
        engine.set_utc_offset(i32::from(mix.hours_east) * 60);
        engine.configure(Row::Pool, Some(&json!({ "strategy": "cheapest", "models": models }).to_string()), &[]);
        engine.configure(Row::Limits, Some(&limits.to_string()), &[]);
        assert_eq!(engine.problems(), []);
        Self { engine, start: START.wrapping_add_signed(-i64::from(mix.hours_east) * HOUR.cast_signed()) }
    }

    /// Answers the core's questions to providers, and gives its last order.
    fn obey(&mut self, accounts: &[Account]) -> Option<Order> {
        let mut last = None;
        loop {
            let effects = self.engine.outbox().effects;
            if effects.is_empty() {
                return last;
            }
            for effect in effects {
                match effect {
                    Effect::Order { order, .. } => last = Some(order),
                    Effect::ReadUsage { provider, .. } => {
                        let body = wire::usage(&accounts[position(&provider)], self.start).to_string();
                        self.engine
                            .usage_read(&provider, &[UsageAnswer::Replied { url: String::new(), status: 200, body }]);
                    }
                    _ => {}
                }
            }
        }
    }

    fn start(&mut self, id: &Id, accounts: &[Account]) -> Option<Selection> {
        self.engine.expect_work();
        self.obey(accounts);
        let child = Identity { id: id.clone(), label: String::new(), session: "main".into(), parent: "main".into() };
        let requested = RequestedRoute::default();
        match self.engine.dispatch(Delegation { child, requested, fork: false, takes_route: true, call: None }) {
            Dispatch::Start { selection, .. } => selection,
            _ => None,
        }
    }

    /// Makes a request until it is served or given up. It takes no time.
    fn ask(&mut self, id: &Id, mut selection: Selection, request: Request<'_>, accounts: &[Account]) -> Option<usize> {
        let prompt = Prompt { bytes: u64::from(request.step.prompt) * BYTES_PER_TOKEN, ..Prompt::default() };
        loop {
            let route = position(&selection.provider);
            let call = ModelCall {
                child: id.clone(),
                selection: selection.clone(),
                purpose: None,
                prompt,
                compacts_on_switch: false,
            };
            let ticket = self.engine.request(call).expect("the child has started");
            let mut order = self.obey(accounts);
            if let Some(Order::Send { .. }) = order {
                let spent_until = accounts[route].spent_until();
                self.settle(ticket, request.step.tokens(request.home == Some(route)), spent_until, request.step.at);
                order = self.obey(accounts);
                if spent_until.is_none() {
                    return Some(route);
                }
            }
            match order {
                Some(Order::Switch { selection: next, .. }) => selection = next,
                Some(Order::Retry) => {}
                _ => return None,
            }
        }
    }

    fn settle(&mut self, ticket: Ticket, tokens: Tokens, spent_until: Option<Time>, now: Time) {
        let usage = Usage {
            input_tokens: tokens.uncached.into(),
            output_tokens: tokens.output.into(),
            cache_read_tokens: tokens.cached.into(),
            cache_write_tokens: 0,
        };
        let (outcome, usage) = spent_until.map_or((Outcome::Answered, Some(usage)), |reset| {
            let refusal = Failure::new("QUOTA", "You have reached your usage limit");
            (Outcome::Failed(Failure { provider_retry_after_ms: Some(real(reset - now) * 1e3), ..refusal }), None)
        });
        self.engine.settle(ticket, &Settlement { outcome, usage, streamed: 0 });
    }
}

impl Router for Cheapest {
    fn route(&mut self, request: Request<'_>, accounts: &[Account]) -> Option<usize> {
        self.engine.at(Instant::from_millis((self.start + request.step.at) * 1000)).tick();
        let id: Id = request.child.to_string().into();
        let stay =
            |home: usize| Selection { provider: home.to_string().into(), model: "m".into(), reasoning_effort: None };
        let selection = match request.home {
            Some(home) => self.engine.plan(&id).unwrap_or_else(|| stay(home)),
            None => self.start(&id, accounts)?,
        };
        let route = self.ask(&id, selection, request, accounts);
        if route.is_none() || request.is_last {
            self.engine.child_ended(&id, Some(if route.is_some() { "completed" } else { "error" }));
            self.obey(accounts);
        }
        route
    }
}

fn position(provider: &str) -> usize {
    provider.parse().expect("a provider is a position")
}
