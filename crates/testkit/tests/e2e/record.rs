//! Questions about the requests that children made.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use yardmaster_testkit::{Outcome, Request};

pub(crate) struct Record(Vec<Request>);

impl Record {
    pub(crate) fn of_children(requests: &[Request]) -> Self {
        Self(requests.iter().filter(|request| request.task.is_some()).cloned().collect())
    }

    pub(crate) fn only(&self, keep: impl Fn(&Request) -> bool) -> Self {
        Self(self.iter().filter(|request| keep(request)).cloned().collect())
    }

    pub(crate) fn task(&self, task: u32) -> Self {
        self.only(|request| request.task == Some(task))
    }

    pub(crate) fn to(&self, provider: &str) -> Self {
        self.only(|request| request.provider == provider)
    }

    pub(crate) fn answered(&self) -> Self {
        self.only(Request::answered)
    }

    /// Those that the client hung up on.
    pub(crate) fn closed(&self) -> Self {
        self.only(|request| request.outcome == Outcome::Closed)
    }

    /// The provider of each request, in order.
    pub(crate) fn path(&self) -> Vec<&str> {
        self.iter().map(|request| request.provider.as_str()).collect()
    }

    /// How many tasks got their last answer.
    pub(crate) fn finished(&self) -> usize {
        self.only(Request::finished).len()
    }

    /// How many tasks got their last answer from each provider.
    pub(crate) fn shares(&self) -> Vec<(&str, usize)> {
        let mut shares = BTreeMap::new();
        for request in self.iter().filter(|request| request.finished()) {
            *shares.entry(request.provider.as_str()).or_default() += 1;
        }
        shares.into_iter().collect()
    }

    /// The distinct efforts asked for, with `default` for none.
    pub(crate) fn efforts(&self) -> Vec<&str> {
        let mut efforts: Vec<_> = self.iter().map(|request| request.effort.as_deref().unwrap_or("default")).collect();
        efforts.sort_unstable();
        efforts.dedup();
        efforts
    }

    /// The most requests that were in flight at once.
    pub(crate) fn peak(&self) -> usize {
        let open_at = |time| self.iter().filter(move |r| r.started <= time && r.ended.is_none_or(|end| end > time));
        self.iter().map(|request| open_at(request.started).count()).max().unwrap_or(0)
    }
}

impl Deref for Record {
    type Target = [Request];

    fn deref(&self) -> &[Request] {
        &self.0
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|Request { started, task, step, provider, model, effort, outcome, .. }| {
            let at = *started - self[0].started;
            writeln!(f, "{at:8.2?} task {} step {step} {provider}/{model} {effort:?} {outcome:?}", task.unwrap_or(0))
        })
    }
}
