//! What one session's children have done, in fan-outs.
//!
//! A fan-out is the children that overlap or follow each other closely. This is its one definition: the timeline, the
//! receipt and the command all go by [`ChildStatus::fan_out`].

use std::{collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ChildState, ChildStatus, Receipt, Served, receipt::Account};
use crate::{route::Id, text::text, time::Instant};

/// After so long with no child, the next begins a new fan-out. It is more than an agent takes between two calls.
const LULL: Duration = Duration::from_secs(30);
const ENDED_KEPT: usize = 256;

/// A run of a child as the ledger keeps it. It is written when the run begins, and again when it ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct StoredRun {
    /// The child.
    pub child: Id,
    /// When it was delegated or woken.
    pub start: Instant,
    /// The main agent's session.
    pub session: Id,
    /// Its [`ChildStatus`], as JSON.
    pub report: String,
}

impl StoredRun {
    pub(crate) fn new(session: &Id, run: &ChildStatus) -> Self {
        Self { child: run.id.clone(), start: run.start, session: session.clone(), report: run.record() }
    }

    /// The run, unless a later release wrote it in a way that is not known here.
    pub fn read(&self) -> Option<ChildStatus> {
        serde_json::from_str(&self.report).ok()
    }
}

/// The children of one session that have ended.
#[derive(Debug, Default)]
pub(crate) struct History {
    ended: VecDeque<ChildStatus>,
    running: usize,
    /// When the latest fan-out began, and when its last child ended.
    latest: Option<(Instant, Instant)>,
    /// Of the latest fan-out, whose children may be more than are kept.
    account: Account,
    receipt: Option<Receipt>,
    served: Vec<Served>,
    /// When the first child that was seen here began. Earlier ones are known only from the ledger.
    since: Option<Instant>,
    recalled: bool,
}

impl History {
    /// Puts a child that has just been delegated or woken into its fan-out.
    pub(crate) fn join(&mut self, child: &mut ChildStatus) {
        match self.latest {
            Some((began, ended)) if self.running > 0 || child.start - ended <= LULL => {
                child.fan_out = began;
                self.receipt.take_if(|receipt| receipt.start == began);
            }
            _ => (self.latest, self.account) = (Some((child.start, child.start)), Account::default()),
        }
        self.running += 1;
        self.since.get_or_insert(child.start);
    }

    /// Takes a child that has [finished](ChildStatus::finish). If it was the last, gives its fan-out's receipt so far.
    pub(crate) fn leave(&mut self, child: ChildStatus) -> Option<&Receipt> {
        self.running -= 1;
        self.add(child);
        if self.running > 0 {
            return None;
        }
        self.receipt = self.account.receipt();
        self.receipt.as_ref()
    }

    /// Puts the `stored` runs that came before all that were seen here in front of them.
    pub(crate) fn recall(&mut self, mut stored: Vec<ChildStatus>) {
        if std::mem::replace(&mut self.recalled, true) {
            return;
        }
        stored.retain(|run| self.since.is_none_or(|since| run.start < since));
        stored.sort_by_key(|run| (run.fan_out, run.end));
        let mut earlier = Self::default();
        for mut run in stored {
            if run.end.is_none() {
                let cause = text!("its host exited before it ended", "宿主在它结束前已退出");
                run.finish(None, Some(cause), run.start);
                run.state = ChildState::Cancelled;
            }
            if earlier.latest.is_none_or(|(began, _)| began != run.fan_out) {
                earlier.account = Account::default();
            }
            earlier.add(run);
        }
        self.receipt = self.receipt.take().or_else(|| earlier.account.receipt());
        earlier.served.into_iter().for_each(|served| served.add_to(&mut self.served));
        let room = ENDED_KEPT - self.ended.len();
        earlier.ended.into_iter().rev().take(room).for_each(|run| self.ended.push_front(run));
    }

    pub(crate) fn is_recalled(&self) -> bool {
        self.recalled
    }

    fn add(&mut self, child: ChildStatus) {
        self.latest = Some((child.fan_out, child.end.unwrap_or(child.start)));
        self.account.add(&child);
        child.served.iter().for_each(|served| served.clone().add_to(&mut self.served));
        if self.ended.len() == ENDED_KEPT {
            self.ended.pop_front();
        }
        self.ended.push_back(child);
    }

    /// The children that ended last, in the order that they ended.
    pub(crate) fn ended(&self) -> impl Iterator<Item = &ChildStatus> {
        self.ended.iter()
    }

    /// Of the last fan-out that has no child running.
    pub(crate) fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()
    }

    /// What all that have ended used, by route.
    pub(crate) fn served(&self) -> &[Served] {
        &self.served
    }
}

/// Those of one session's `children` that belong to its last fan-out.
pub fn last_fan_out(children: &[ChildStatus]) -> impl Iterator<Item = &ChildStatus> {
    let last = children.iter().map(|child| child.fan_out).max();
    children.iter().filter(move |child| Some(child.fan_out) == last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(history: &mut History, second: u64, stop_reason: Option<&str>) -> Receipt {
        let start = Instant::from_millis(second * 1000);
        let mut child = ChildStatus::new(format!("c{second}").into(), "task".into(), None, start);
        history.join(&mut child);
        assert!(history.receipt().is_none_or(|receipt| receipt.start != child.fan_out), "it would be out of date");
        child.finish(stop_reason, None, start + Duration::from_secs(1));
        history.leave(child).unwrap().clone()
    }

    #[test]
    fn calls_in_a_row_are_one_fan_out_and_a_lull_begins_the_next() {
        let mut history = History::default();
        run(&mut history, 0, Some("completed"));
        run(&mut history, 5, Some("max-tokens"));
        run(&mut history, 10, None);
        let receipt = run(&mut history, 15, Some("completed"));
        assert_eq!((receipt.finished, receipt.failed[0].children, receipt.never_started[0].children), (2, 1, 1));
        assert_eq!(receipt.failed[0].cause.zh, "回答达到输出上限");
        assert_eq!(Receipt::of(history.ended()), Some(receipt));

        let later = run(&mut history, 100, Some("completed"));
        assert!(later.finished == 1 && later.is_success());
        let stored: Vec<ChildStatus> =
            history.ended().map(|child| serde_json::from_str(&child.record()).unwrap()).collect();
        assert_eq!(Receipt::of(last_fan_out(&stored)), Some(later));
        assert_eq!(stored[0].label, "c0");
    }

    #[test]
    fn after_a_restart_the_ledger_gives_back_the_children_and_the_receipt_once() {
        let mut before = History::default();
        run(&mut before, 0, Some("completed"));
        let receipt = run(&mut before, 100, Some("error"));
        let mut stored: Vec<_> = before.ended().cloned().collect();

        let mut after = History::default();
        after.recall(stored.clone());
        after.recall(stored.clone());
        assert_eq!((after.ended().count(), after.receipt()), (2, Some(&receipt)));

        let mut busy = History::default();
        run(&mut busy, 200, Some("completed"));
        stored.extend(busy.ended().cloned());
        stored.push(ChildStatus::new("cut".into(), "task".into(), None, Instant::from_millis(150_000)));
        busy.recall(stored);
        let states: Vec<_> = busy.ended().map(|run| run.state).collect();
        assert_eq!(states, [ChildState::Finished, ChildState::Failed, ChildState::Cancelled, ChildState::Finished]);
    }

    #[test]
    fn a_receipt_counts_more_children_than_are_kept() {
        let mut history = History::default();
        let receipts = (0..300).map(|second| run(&mut history, second, Some("completed")));
        assert_eq!(receipts.max_by_key(|receipt| receipt.end).unwrap().finished, 300);
    }
}
