//! The rows that go into the ledger and come back from it. The driver does the storing.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    route::{Id, Route},
    time::Instant,
};

/// How an attempt ended, for the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// With a whole answer.
    Answered,
    /// With the provider's error.
    Failed,
    /// Cut by the engine for lack of progress.
    Abandoned,
    /// By its caller's wish.
    Cancelled,
    /// Not yet, or its host was killed.
    Unfinished,
}

/// One request of a child that reached a provider. It holds no text of a prompt, an answer or an error.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RequestRow {
    /// Its name. It is recorded when it is sent, and again under the same name when it ends.
    pub request: Option<String>,
    /// When it ended.
    pub at: Instant,
    /// The local day on which it ended.
    #[ts(type = "string")]
    pub day: Date,
    /// The main agent's session.
    pub session: Id,
    /// The child.
    pub child: Id,
    /// The policy of a routed child.
    pub policy: Option<Id>,
    /// The provider.
    pub provider: Id,
    /// The model.
    pub model: Id,
    /// The effort, unless left to the model.
    pub effort: Option<Id>,
    /// Set for a call that is not a step.
    pub purpose: Option<String>,
    /// Reported prompt tokens outside the cache.
    pub input_tokens: u64,
    /// Reported tokens of the answer.
    pub output_tokens: u64,
    /// Reported tokens read from the cache.
    pub cache_read_tokens: u64,
    /// Reported tokens written to the cache.
    pub cache_write_tokens: u64,
    /// An estimate, for a request that was taken but reported nothing.
    pub estimated_tokens: u64,
    /// None if the route has no price.
    pub cost: Option<f64>,
    /// The wait before it was sent.
    pub waited_ms: u64,
    /// The time to its first progress.
    pub first_token_ms: Option<u64>,
    /// The time from sending to its end.
    pub duration_ms: u64,
    /// How it ended.
    pub outcome: Ending,
    /// The host's code for a failure.
    pub code: Option<String>,
    /// The route that the child has just left, as `provider/model`.
    pub moved_from: Option<String>,
    /// Why it left.
    pub move_reason: Option<String>,
}

/// What one route served in one day or one session.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Total<Scope> {
    /// The day, as `YYYY-MM-DD`, or the session.
    pub scope: Scope,
    /// The provider.
    pub provider: Id,
    /// The model.
    pub model: Id,
    /// Requests, answered or not.
    pub requests: u64,
    /// Tokens of every kind, estimates included.
    pub tokens: u64,
    /// The cost of the requests that had a price.
    pub cost: f64,
}

/// What one route served in one local day.
pub type DayTotal = Total<Date>;

impl<Scope> Total<Scope> {
    pub(crate) fn route(&self) -> Route {
        Route { provider: self.provider.clone(), model: self.model.clone() }
    }
}

/// The part of the ledger that the engine needs to have read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct LedgerQuery {
    /// Totals from this day on, if any.
    #[ts(type = "string | null")]
    pub since: Option<Date>,
    /// Totals of these sessions.
    pub sessions: Vec<Id>,
}

/// The answer to a [`LedgerQuery`], with all that this process has recorded so far.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct LedgerState {
    /// Totals by day.
    #[ts(as = "Vec<Total<String>>")]
    pub days: Vec<DayTotal>,
    /// Totals by session.
    pub sessions: Vec<Total<Id>>,
}
