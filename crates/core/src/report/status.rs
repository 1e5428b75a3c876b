//! The state of routing at one moment.

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::{ChildStatus, Receipt};
use crate::{
    config::RowProblem,
    prices::Currency,
    quota::{BalanceStatus, WindowStatus},
    route::Route,
    sharing::StoreStatus,
    text::{Text, one_line},
    time::Instant,
};

/// Everything that the panel and `/routes` show.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// When it was taken.
    pub now: Instant,
    /// The configured routes in their order, then any other that the session has used.
    pub routes: Vec<RouteStatus>,
    /// The session's running children and those that ended last, in the order that they began.
    pub children: Vec<ChildStatus>,
    /// Every budget.
    pub budgets: Vec<WindowStatus>,
    /// Every window of every plan.
    pub plans: Vec<WindowStatus>,
    /// What providers say is left of their balances.
    pub balances: Vec<BalanceStatus>,
    /// Set while any of the children waits for a reset.
    pub reset_wait: Option<ResetWait>,
    /// Of the session's last fan-out that ended.
    pub receipt: Option<Receipt>,
    /// The store, and each host's slots.
    pub store: StoreStatus,
    /// That of every cost, if the owner has named one.
    pub currency: Option<Currency>,
    /// Of all three rows.
    pub problems: Vec<RowProblem>,
}

/// Children that are waiting for a reset.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ResetWait {
    /// How many wait, and until when.
    pub text: Text,
    /// When the last of their waits ends.
    pub until: Instant,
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
    /// A budget or a plan's window keeps children off it.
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
    /// Slots there that stand empty, being kept for main agents.
    pub kept_for_main: u32,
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

/// A provider's error with its JSON body, if it ends in one, reduced to the message inside.
pub(crate) fn gist(detail: &str) -> String {
    let unwrapped = detail.find('{').and_then(|start| {
        let body: Value = serde_json::from_str(&detail[start..]).ok()?;
        let message = body.pointer("/error/message").or_else(|| body.get("message"))?.as_str()?;
        Some(format!("{}{}", &detail[..start], one_line(message, detail.len())))
    });
    unwrapped.unwrap_or_else(|| detail.to_owned())
}
