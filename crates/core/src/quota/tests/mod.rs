mod bills;
mod budgets;
mod hosts;
mod plans;

use std::time::Duration;

use jiff::civil::date;
use serde_json::{Value, json};

use super::*;
use crate::{config::Price, time::DAY};

const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
/// A request that holds exactly what [`answer`] uses.
const SMALL: Estimate = Estimate { prompt_tokens: 1000, cached_tokens: 0, output_cap: Some(100) };
const PRICE: Price = Price { input: 1.0, output: 4.0, cache_read: 0.1, cache_write: 1.0 };

fn answer(input_tokens: u64, output_tokens: u64) -> Delivery {
    Delivery { usage: Usage { input_tokens, output_tokens, ..Usage::default() }, streamed: 0, complete: true }
}

/// One host's quota on route `pa/m`, from noon on a Tuesday in Beijing.
struct Host {
    quota: Quota,
    now: Instant,
    route: Route,
    session: Id,
    rates: Rates,
    main_agent: bool,
}

impl Host {
    fn new(row: &Value) -> Self {
        let calendar = Calendar::new(8 * 60);
        let mut host = Self {
            quota: Quota::new(calendar),
            now: Instant::at(date(2027, 1, 5).at(12, 0, 0, 0), calendar.offset).unwrap(),
            route: Route { provider: "pa".into(), model: "m".into() },
            session: "main".into(),
            rates: Rates::default(),
            main_agent: false,
        };
        host.configure(row);
        host
    }

    fn with_budget(budget: &Value) -> Self {
        Self::new(&json!({"budgets": [budget], "prices": {"pa": {"m": {"input": 1, "output": 4}}}}))
    }

    fn with_plan(plan: &Value) -> Self {
        Self::new(&json!({"providers": {"pa": {"plan": plan}}}))
    }

    fn configure(&mut self, row: &Value) {
        let reading = Limits::read(&row.to_string());
        self.quota.configure(&reading.config.unwrap_or_else(|| panic!("{:?}", reading.problems)));
    }

    fn wait(&mut self, span: Duration) {
        self.now = self.now + span;
    }

    fn check(&self) -> Verdict {
        let Self { route, session, rates, main_agent, .. } = self;
        self.quota.check(Spender { route, session, rates: *rates, main_agent: *main_agent }, self.now)
    }

    /// Why it is barred.
    fn why(&self) -> String {
        match self.check() {
            Verdict::Barred(bar) => self.quota.explain(bar).en,
            other => panic!("not barred but {other:?}"),
        }
    }

    fn reserve(&mut self, estimate: Estimate) -> Reservation {
        let Self { route, session, rates, main_agent, .. } = self;
        self.quota.reserve(Spender { route, session, rates: *rates, main_agent: *main_agent }, estimate, self.now)
    }

    fn book(&mut self, reservation: Reservation, delivery: Delivery) -> Booking {
        self.quota.book(reservation, delivery, self.now)
    }

    /// Makes a request of 1,100 tokens.
    fn spend(&mut self) -> Booking {
        let reservation = self.reserve(SMALL);
        self.book(reservation, answer(1000, 100))
    }

    /// Makes requests until one is not allowed, and counts them.
    fn drain(&mut self) -> usize {
        (0..10_000).take_while(|_| self.check() == Verdict::Allowed && self.spend().bill.usage.total() > 0).count()
    }

    fn budget(&self) -> WindowStatus {
        self.quota.budget_statuses(&self.session, self.now).remove(0)
    }

    fn window(&self) -> WindowStatus {
        self.quota.plan_statuses(|_| self.main_agent, self.now).remove(0)
    }
}

#[track_caller]
fn assert_near(got: f64, wanted: f64) {
    assert!((got - wanted).abs() <= 1e-9 * wanted.abs().max(1.0), "{got} is not {wanted}");
}
