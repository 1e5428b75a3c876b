//! How long the ledger keeps what. Daily totals are kept for good.

use serde::Serialize;
use ts_rs::TS;

use crate::time::{DAY, millis};

/// The milliseconds that each table keeps a row after its last use.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub(crate) struct Retention {
    requests: u64,
    runs: u64,
    children: u64,
    sessions: u64,
}

impl Default for Retention {
    fn default() -> Self {
        // Details are for looking into the last sprint. What is needed to resume a session stays longer.
        let (details, resumable) = (millis(14 * DAY), millis(60 * DAY));
        Self { requests: details, runs: details, children: resumable, sessions: resumable }
    }
}
