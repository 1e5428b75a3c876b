//! The state of routing at one moment.

use serde::Serialize;
use ts_rs::TS;

use super::{ChildStatus, Receipt};
use crate::{
    config::{Per, RowProblem, Unit},
    route::Route,
    text::Text,
    time::Instant,
};

/// Everything that the panel and `/routes` show.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Status {
    /// When it was taken.
    pub now: Instant,
    /// The configured routes in their order, then any other that the session has used.
    pub routes: Vec<RouteStatus>,
    /// The session's running children and those that ended last, in the order that they began.
    pub children: Vec<ChildStatus>,
    /// Every budget.
    pub budgets: Vec<BudgetStatus>,
    /// Of the session's last fan-out that ended.
    pub receipt: Option<Receipt>,
    /// Of all three rows.
    pub problems: Vec<RowProblem>,
}

/// What a route can do for a child.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RouteState {
    /// It takes a request at once.
    Ready,
    /// Its provider is at a limit, so a request would queue.
    Full,
    /// One request is finding out whether it is back.
    Probing,
    /// It has failed, and is left alone for now.
    Resting,
    /// Its provider refused the key.
    CredentialRefused,
    /// A budget keeps children off it.
    OverBudget,
    /// The host cannot serve it.
    Skipped,
}

/// One route.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RouteStatus {
    /// Which.
    pub route: Route,
    /// What it can do.
    pub state: RouteState,
    /// Why, unless it is ready or full.
    pub reason: Option<Text>,
    /// The provider's own words, with anything like a credential masked.
    pub detail: Option<String>,
    /// When it is next tried, or its budget renews.
    pub until: Option<Instant>,
    /// The reset that its provider stated.
    pub resets_at: Option<Instant>,
    /// Whether the default pool uses it only when the others cannot serve.
    pub standby: bool,
    /// Requests at its provider, which shares one limit among its routes.
    pub in_flight: u32,
    /// The provider's limit, if one is declared or learned.
    pub limit: Option<u32>,
    /// Whether that limit was learned.
    pub limit_learned: bool,
    /// Requests waiting for it.
    pub queued: usize,
    /// The usual time to its first token.
    pub first_token_ms: Option<u64>,
    /// Requests that it answered in the session.
    pub answered: u64,
    /// Those as a share of all, from 0 to 1.
    pub share: f64,
}

/// One budget.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BudgetStatus {
    /// Its amount, span and routes in words.
    pub name: Text,
    /// How long it lasts.
    pub per: Per,
    /// What it counts.
    pub unit: Unit,
    /// What it allows.
    pub limit: f64,
    /// What has gone.
    pub used: f64,
    /// None for a session's.
    pub renews_at: Option<Instant>,
}
