//! One child's life: where it started and why, a bar of spans, what it used and how it ended.
//!
//! The ledger keeps these as JSON, so a field may be added, with a default, but never renamed or removed.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    route::{Id, Route},
    text::{Text, one_line, text},
    time::{Instant, millis},
};

/// The spans, and the moves, that a child keeps. Beyond that, those after its opening give way to the latest.
const KEPT: usize = 48;
const OPENING: usize = 16;

/// Where a child is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ChildState {
    /// It has not ended.
    Running,
    /// It ended with its answer.
    Finished,
    /// It ended with an error.
    Failed,
    /// It was stopped.
    Cancelled,
    /// It was refused, or stopped while it waited to start.
    NeverStarted,
}

/// What a child was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Waiting to start, or to send a request.
    Waiting,
    /// Making requests on one route, and running the tools between them.
    Running,
    /// Making a request that gave no answer.
    Failed,
    /// All of these by turns, too often to keep apart.
    Mixed,
}

/// A stretch of one activity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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

/// The route on which a child began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Placement {
    /// Which.
    pub route: Route,
    /// Why that one.
    pub reason: Text,
}

/// What a child used on one route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Served {
    /// Which.
    pub route: Route,
    /// Requests that reached the provider, answered or not.
    pub requests: u64,
    /// Those that were answered.
    pub answered: u64,
    /// Tokens of every kind, estimates included.
    pub tokens: u64,
    /// What was paid for them.
    pub cost: f64,
    /// What those that a plan covered would have cost.
    pub saved: f64,
}

impl Served {
    /// Adds this to its route's entry in `totals`.
    pub(crate) fn add_to(self, totals: &mut Vec<Self>) {
        let Some(total) = totals.iter_mut().find(|total| total.route == self.route) else {
            return totals.push(self);
        };
        total.requests += self.requests;
        total.answered += self.answered;
        total.tokens += self.tokens;
        total.cost += self.cost;
        total.saved += self.saved;
    }
}

/// One run of a child, from when it was delegated or woken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChildStatus {
    /// Its session's id.
    pub id: Id,
    /// What its parent calls it. The ledger does not keep that, and has the start of its id instead.
    pub label: String,
    /// The policy of a routed child.
    pub policy: Option<Id>,
    /// Where it is in its life.
    pub state: ChildState,
    /// Why it failed, or never started.
    pub cause: Option<Text>,
    /// When the fan-out that it belongs to began.
    pub fan_out: Instant,
    /// None if it never had a route.
    pub placement: Option<Placement>,
    /// When it was delegated or woken.
    pub start: Instant,
    /// When it ended.
    pub end: Option<Instant>,
    /// In order, and never overlapping.
    pub spans: Vec<Span>,
    /// In order.
    pub moves: Vec<Move>,
    /// How many it made, of which not all may be kept.
    pub moves_made: u32,
    /// Its waits, added up.
    pub waited_ms: u64,
    /// By route.
    pub served: Vec<Served>,
}

impl ChildStatus {
    pub(crate) fn new(id: Id, label: String, policy: Option<Id>, start: Instant) -> Self {
        Self {
            id,
            label,
            policy,
            state: ChildState::Running,
            cause: None,
            fan_out: start,
            placement: None,
            start,
            end: None,
            spans: Vec::new(),
            moves: Vec::new(),
            moves_made: 0,
            waited_ms: 0,
            served: Vec::new(),
        }
    }

    /// Notes the route that it begins on. It may be given another until it has made a request.
    pub fn placed(&mut self, route: Route, reason: Text) {
        if self.served.is_empty() && self.moves.is_empty() {
            self.placement = Some(Placement { route, reason });
        }
    }

    /// Counts a request that reached a provider.
    pub fn used(&mut self, served: Served) {
        served.add_to(&mut self.served);
    }

    /// Counts a wait that has ended.
    pub fn waited(&mut self, wait: Duration) {
        self.waited_ms += millis(wait);
    }

    /// Ends it with the host's `stop_reason`, or with none if it never started. `cause` is what is known of a failure.
    pub fn finish(&mut self, stop_reason: Option<&str>, cause: Option<Text>, now: Instant) {
        self.pause(now);
        self.end = Some(now);
        (self.state, self.cause) = match stop_reason {
            Some("completed") => (ChildState::Finished, None),
            Some("aborted") => (ChildState::Cancelled, None),
            Some(reason) => (ChildState::Failed, cause.or_else(|| Some(explain(reason)))),
            None => (
                ChildState::NeverStarted,
                cause.or_else(|| Some(text!("stopped or refused by the host", "被停止或被宿主拒绝"))),
            ),
        };
    }

    /// The route that it is on or ended on, and why it went there.
    pub fn whereabouts(&self) -> Option<Placement> {
        let moved = self.moves.last().map(|last| Placement { route: last.to.clone(), reason: last.text() });
        moved.or_else(|| self.placement.clone())
    }

    /// As JSON for the ledger. The label may quote the prompt, so it is left out.
    pub fn record(&self) -> String {
        let label = self.id.rsplit(['-', '_']).next().unwrap_or_default();
        serde_json::to_string(&Self { label: one_line(label, 12), ..self.clone() }).expect("plain data serializes")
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
        self.push(Span { activity, route: route.cloned(), start: now, end: None, reason: reason() });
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
        self.push(span);
    }

    pub(crate) fn moved(&mut self, change: Move) {
        if self.moves.len() == KEPT {
            self.moves.remove(OPENING);
        }
        self.moves.push(change);
        self.moves_made += 1;
    }

    /// Ends the activity that is going on.
    pub(crate) fn pause(&mut self, now: Instant) {
        if let Some(span) = self.open() {
            span.end = Some(now);
        }
        self.spans.pop_if(|span| span.activity != Activity::Failed && span.end <= Some(span.start));
    }

    fn push(&mut self, span: Span) {
        if self.spans.len() == KEPT {
            let next = self.spans.remove(OPENING + 1);
            let middle = &mut self.spans[OPENING];
            let route = next.route.filter(|route| middle.route.as_ref() == Some(route));
            *middle = Span { activity: Activity::Mixed, route, start: middle.start, end: next.end, reason: None };
        }
        self.spans.push(span);
    }

    fn open(&mut self) -> Option<&mut Span> {
        self.spans.last_mut().filter(|span| span.end.is_none())
    }
}

/// The host's reason for ending a run, in words.
fn explain(stop_reason: &str) -> Text {
    match stop_reason {
        "max-tokens" => text!("its answer reached the output cap", "回答达到输出上限"),
        "refusal" => text!("the model declined the task", "模型拒绝执行任务"),
        "error" => text!("an error outside its model requests", "模型请求之外的错误"),
        other => {
            let other = one_line(other, 40);
            text!("the host stopped it ({other})", "被宿主终止（{other}）")
        }
    }
}
