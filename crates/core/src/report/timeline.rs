//! One child's life as a bar of spans.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    route::{Id, Route},
    text::Text,
    time::Instant,
};

/// The spans, and the moves, that a child keeps; the oldest go first.
const KEPT: usize = 48;

/// Where a child is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ChildState {
    /// It has not ended.
    Running,
    /// It ended with its answer.
    Finished,
    /// It ended with an error.
    Failed,
    /// It was stopped.
    Cancelled,
}

/// What a child was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Waiting to start, or to send a request.
    Waiting,
    /// Making requests on one route, and running the tools between them.
    Running,
    /// Making a request that gave no answer.
    Failed,
}

/// A stretch of one activity.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Span {
    /// What.
    pub activity: Activity,
    /// None while it waits for the host, or for any route to come back.
    pub route: Option<Route>,
    /// Its beginning.
    pub start: Instant,
    /// None if it is going on.
    pub end: Option<Instant>,
    /// What it waited for, or why it failed.
    pub reason: Option<Text>,
}

/// A change of route.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Move {
    /// When.
    pub at: Instant,
    /// The route that was left.
    pub from: Route,
    /// The new route.
    pub to: Route,
    /// Why.
    pub reason: Text,
}

/// One child.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ChildStatus {
    /// Its session's id.
    pub id: Id,
    /// What its parent calls it.
    pub label: String,
    /// The policy of a routed child.
    pub policy: Option<Id>,
    /// Where it is in its life.
    pub state: ChildState,
    /// Why it failed.
    pub cause: Option<Text>,
    /// When it was delegated or woken.
    pub start: Instant,
    /// When it ended.
    pub end: Option<Instant>,
    /// In order, and never overlapping.
    pub spans: Vec<Span>,
    /// In order.
    pub moves: Vec<Move>,
}

impl ChildStatus {
    pub(crate) fn new(id: Id, label: String, policy: Option<Id>, start: Instant) -> Self {
        Self {
            id,
            label,
            policy,
            state: ChildState::Running,
            cause: None,
            start,
            end: None,
            spans: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// Begins an activity, unless it is the one going on.
    pub(crate) fn begin(
        &mut self,
        activity: Activity,
        route: Option<&Route>,
        reason: impl FnOnce() -> Option<Text>,
        now: Instant,
    ) {
        if self.open().is_some_and(|span| span.activity == activity && span.route.as_ref() == route) {
            return;
        }
        self.pause(now);
        push(&mut self.spans, Span { activity, route: route.cloned(), start: now, end: None, reason: reason() });
    }

    /// Marks the request that was `sent` at that time as failed.
    pub(crate) fn fail(&mut self, route: &Route, reason: Text, sent: Instant, now: Instant) {
        self.pause(sent);
        let span = Span {
            activity: Activity::Failed,
            route: Some(route.clone()),
            start: sent,
            end: Some(now),
            reason: Some(reason),
        };
        push(&mut self.spans, span);
    }

    pub(crate) fn moved(&mut self, change: Move) {
        push(&mut self.moves, change);
    }

    /// Ends the activity that is going on.
    pub(crate) fn pause(&mut self, now: Instant) {
        if let Some(span) = self.open() {
            span.end = Some(now);
        }
        self.spans.pop_if(|span| span.activity != Activity::Failed && span.end <= Some(span.start));
    }

    fn open(&mut self) -> Option<&mut Span> {
        self.spans.last_mut().filter(|span| span.end.is_none())
    }
}

fn push<T>(items: &mut Vec<T>, item: T) {
    if items.len() == KEPT {
        items.remove(0);
    }
    items.push(item);
}
