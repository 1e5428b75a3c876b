//! The account of one fan-out: from a session's first child to the moment that it has none.

use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;

use super::{ChildState, ChildStatus, RouteUsage};
use crate::{
    IndexMap,
    network::{Network, RouteId},
    spend::Amount,
    text::Text,
    time::{Instant, millis},
};

/// A fan-out that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// When its first child was delegated.
    pub start: Instant,
    /// When its last child ended.
    pub end: Instant,
    /// Children that gave their answer.
    pub finished: u32,
    /// Children that were stopped.
    pub cancelled: u32,
    /// Children that failed, by cause.
    pub failed: Vec<Cause>,
    /// Share and cost by route.
    pub routes: Vec<RouteUsage>,
    /// The waits of all its children, added up.
    pub waited_ms: u64,
    /// Changes of route.
    pub moves: u32,
}

/// Why some children failed.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Cause {
    /// The reason.
    pub cause: Text,
    /// How many.
    pub children: u32,
}

/// A fan-out that is going on.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) start: Option<Instant>,
    pub(crate) waited: Duration,
    pub(crate) moves: u32,
    finished: u32,
    cancelled: u32,
    failed: IndexMap<Text, u32>,
    routes: IndexMap<RouteId, (u64, Amount)>,
}

impl Tally {
    pub(crate) fn request(&mut self, route: RouteId, answered: bool, amount: Amount) {
        let (requests, sum) = self.routes.entry(route).or_default();
        *requests += u64::from(answered);
        *sum += amount;
    }

    pub(crate) fn child(&mut self, child: &ChildStatus) {
        *match child.state {
            ChildState::Finished => &mut self.finished,
            ChildState::Failed => self.failed.entry(child.cause.clone().unwrap_or_default()).or_default(),
            ChildState::Running | ChildState::Cancelled => &mut self.cancelled,
        } += 1;
    }

    /// The receipt, unless no child ever started.
    pub(crate) fn close(self, network: &Network, end: Instant) -> Option<Receipt> {
        let Self { start, waited, moves, finished, cancelled, failed, routes } = self;
        if finished + cancelled == 0 && failed.is_empty() {
            return None;
        }
        let routes = routes
            .into_iter()
            .map(|(route, (requests, sum))| (network.route_name(route).clone(), requests, sum.tokens, sum.cost));
        let failed = failed.into_iter().map(|(cause, children)| Cause { cause, children }).collect();
        Some(Receipt {
            start: start?,
            end,
            finished,
            cancelled,
            failed,
            routes: RouteUsage::summed(routes),
            waited_ms: millis(waited),
            moves,
        })
    }
}
