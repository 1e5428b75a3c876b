//! The account of some children that have ended.

use serde::Serialize;
use ts_rs::TS;

use super::{ChildState, ChildStatus, RouteUsage, Served};
use crate::{text::Text, time::Instant};

/// How some children ended, and what they used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// When the first was delegated.
    pub start: Instant,
    /// When the last ended.
    pub end: Instant,
    /// Children that gave their answer.
    pub finished: u32,
    /// Children that were stopped.
    pub cancelled: u32,
    /// Children that failed, by cause.
    pub failed: Vec<Cause>,
    /// Children that were delegated and never started, by cause.
    pub never_started: Vec<Cause>,
    /// Share and cost by route.
    pub routes: Vec<RouteUsage>,
    /// What was paid.
    pub cost: f64,
    /// What the requests that plans covered would have cost.
    pub saved: f64,
    /// Their waits, added up.
    pub waited_ms: u64,
    /// Changes of route.
    pub moves: u32,
}

/// Why some children did not finish.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Cause {
    /// The reason.
    pub cause: Text,
    /// How many.
    pub children: u32,
}

impl Receipt {
    /// The account of those `children` that have ended, if any has.
    pub fn of<'a>(children: impl IntoIterator<Item = &'a ChildStatus>) -> Option<Self> {
        let mut account = Account::default();
        children.into_iter().for_each(|child| account.add(child));
        account.receipt()
    }

    /// Whether no child failed, and none was kept from starting.
    pub fn is_success(&self) -> bool {
        self.failed.is_empty() && self.never_started.is_empty()
    }
}

/// A receipt that is being added up.
#[derive(Debug, Default)]
pub(super) struct Account {
    receipt: Option<Receipt>,
    served: Vec<Served>,
}

impl Account {
    pub(super) fn add(&mut self, child: &ChildStatus) {
        let Some(end) = child.end else { return };
        let receipt = self.receipt.get_or_insert_with(|| Receipt { start: child.start, ..Receipt::default() });
        receipt.start = receipt.start.min(child.start);
        receipt.end = receipt.end.max(end);
        receipt.waited_ms += child.waited_ms;
        receipt.moves += child.moves_made;
        match child.state {
            ChildState::Finished => receipt.finished += 1,
            ChildState::Running | ChildState::Cancelled => receipt.cancelled += 1,
            ChildState::Failed => count(&mut receipt.failed, child),
            ChildState::NeverStarted => count(&mut receipt.never_started, child),
        }
        child.served.iter().for_each(|served| served.clone().add_to(&mut self.served));
    }

    pub(super) fn receipt(&self) -> Option<Receipt> {
        let served = || self.served.iter();
        let routes = served().map(|served| (served.route.clone(), served.requests, served.tokens, served.cost));
        Some(Receipt {
            routes: RouteUsage::summed(routes),
            cost: served().fold(0.0, |sum, served| sum + served.cost),
            saved: served().fold(0.0, |sum, served| sum + served.saved),
            ..self.receipt.clone()?
        })
    }
}

fn count(causes: &mut Vec<Cause>, child: &ChildStatus) {
    let cause = child.cause.clone().unwrap_or_default();
    match causes.iter_mut().find(|known| known.cause == cause) {
        Some(known) => known.children += 1,
        None => causes.push(Cause { cause, children: 1 }),
    }
}
