//! Usage by route and by day.

use jiff::civil::Date;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    IndexMap,
    quota::{DayTotal, WindowStatus},
    real,
    route::Route,
    text::Text,
    time::Period,
};

/// What one route served.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RouteUsage {
    /// Which.
    pub route: Route,
    /// Requests that reached the provider, answered or not.
    pub requests: u64,
    /// Tokens of every kind, estimates included.
    pub tokens: u64,
    /// The cost of the requests that had a price.
    pub cost: f64,
    /// Its share of the requests beside it, from 0 to 1.
    pub share: f64,
}

/// One local day.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct DayUsage {
    /// As `YYYY-MM-DD`.
    #[ts(type = "string")]
    pub day: Date,
    /// The routes that were used.
    pub routes: Vec<RouteUsage>,
}

/// The present day, week or month.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct UsageReport {
    /// Which.
    pub period: Period,
    /// Each of its days up to today, used or not.
    pub days: Vec<DayUsage>,
    /// The whole period, the route with the most tokens first.
    pub routes: Vec<RouteUsage>,
    /// Why the ledger cannot be read, so that the figures say nothing.
    pub fault: Option<Text>,
    /// Every budget.
    pub budgets: Vec<WindowStatus>,
}

impl RouteUsage {
    /// Sums `(route, requests, tokens, cost)` by route, the one with the most tokens first.
    pub(crate) fn summed(parts: impl Iterator<Item = (Route, u64, u64, f64)>) -> Vec<Self> {
        let mut routes = IndexMap::<Route, Self>::default();
        for (route, requests, tokens, cost) in parts {
            let sum =
                routes.entry(route.clone()).or_insert(Self { route, requests: 0, tokens: 0, cost: 0.0, share: 0.0 });
            sum.requests += requests;
            sum.tokens += tokens;
            sum.cost += cost;
        }
        let all = real(routes.values().map(|usage| usage.requests).sum::<u64>().max(1));
        routes.sort_by(|_, a, _, b| b.tokens.cmp(&a.tokens));
        routes.into_values().map(|usage| Self { share: real(usage.requests) / all, ..usage }).collect()
    }
}

impl UsageReport {
    pub(crate) fn new(period: Period, today: Date, totals: &[DayTotal], budgets: Vec<WindowStatus>) -> Self {
        let between = |first, last| {
            let within = totals.iter().filter(|total| (first..=last).contains(&total.scope));
            RouteUsage::summed(within.map(|total| (total.route(), total.requests, total.tokens, total.cost)))
        };
        let first = period.first_day(today);
        let days = std::iter::successors(Some(first), |day| day.tomorrow().ok()).take_while(|day| *day <= today);
        let days = days.map(|day| DayUsage { day, routes: between(day, day) }).collect();
        Self { period, days, routes: between(first, today), fault: None, budgets }
    }
}
