//! When to read. There is no timer: only work brings a reading about, so an idle host asks nothing.

use std::time::Duration;

use crate::{
    IndexMap,
    config::{Problem, UsageSource},
    route::Id,
    text::{Text, text},
    time::{Instant, doubled},
};

/// The least time between readings: of a plan that is running out or has reset,
const WHEN_STALE: Duration = Duration::from_secs(20);
/// of one that has served a request since,
const WHEN_USED: Duration = Duration::from_mins(3);
/// and of one that only other programs can have drawn on.
const WHEN_UNUSED: Duration = Duration::from_mins(15);
/// After a failure the wait doubles from the first of these to the second.
const BACKOFF: (Duration, Duration) = (Duration::from_mins(1), Duration::from_mins(30));
/// How long a delegation waits for a first reading, without which it might drain the main agent's reserve.
const FIRST_READING: Duration = Duration::from_millis(1500);

#[derive(Debug, Default)]
pub(crate) struct Schedule(IndexMap<Id, Entry>);

#[derive(Debug)]
struct Entry {
    source: UsageSource,
    asked_at: Option<Instant>,
    used: bool,
    /// The number of failures in a row, and why the last one failed.
    failed: Option<(u32, Text)>,
}

impl Schedule {
    pub(crate) fn configure(&mut self, sources: impl Iterator<Item = (Id, UsageSource)>) {
        let mut before = std::mem::take(&mut self.0);
        // An edit may be the mend of a failure, so only a sound entry is kept.
        let entry = |(provider, source)| {
            let kept = before.swap_remove(&provider).filter(|old| old.source == source && old.failed.is_none());
            (provider, kept.unwrap_or(Entry { source, asked_at: None, used: false, failed: None }))
        };
        self.0 = sources.map(entry).collect();
    }

    pub(crate) fn source(&self, provider: &str) -> Option<UsageSource> {
        self.0.get(provider).map(|entry| entry.source)
    }

    /// Notes that a request has gone to `provider`.
    pub(crate) fn used(&mut self, provider: &str) {
        if let Some(entry) = self.0.get_mut(provider) {
            entry.used = true;
        }
    }

    /// The providers to read now that there is work, each with how long a delegation is to wait for it.
    pub(crate) fn take_due(&mut self, now: Instant, is_stale: impl Fn(&Id) -> bool) -> Vec<(Id, Duration)> {
        let due = self.0.iter_mut().filter(|(provider, entry)| entry.is_due(now, || is_stale(provider)));
        due.map(|(provider, entry)| {
            entry.used = false;
            (provider.clone(), entry.asked_at.replace(now).map_or(FIRST_READING, |_| Duration::ZERO))
        })
        .collect()
    }

    /// Notes why a reading failed, or with `None` that it did not.
    pub(crate) fn settle(&mut self, provider: &str, failure: Option<Text>) {
        if let Some(entry) = self.0.get_mut(provider) {
            let failures = entry.failed.as_ref().map_or(0, |(count, _)| *count);
            entry.failed = failure.map(|why| (failures + 1, why));
        }
    }

    /// A warning for each provider whose last reading failed.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let problem = |(provider, entry): (&Id, &Entry)| {
            let message = text!(
                "cannot be read ({}); routing goes on, and learns of a spent plan when the provider refuses",
                "无法读取（{}）；路由照常进行，套餐用尽时将从提供商的拒绝中得知",
                entry.failed.as_ref()?.1
            );
            Some(Problem::warning(["providers", provider, "plan", "usage"].map(Into::into), message))
        };
        self.0.iter().filter_map(problem).collect()
    }
}

impl Entry {
    fn is_due(&self, now: Instant, is_stale: impl FnOnce() -> bool) -> bool {
        self.asked_at.map(|at| now - at).is_none_or(|age| match &self.failed {
            Some((failures, _)) => age >= doubled(BACKOFF.0, failures - 1, BACKOFF.1),
            None => age >= if self.used { WHEN_USED } else { WHEN_UNUSED } || (age >= WHEN_STALE && is_stale()),
        })
    }
}
