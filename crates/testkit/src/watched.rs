//! State that one thread changes and another waits on.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

/// How long a wait lasts before it counts as a hang. `TESTKIT_PATIENCE` overrides it, in seconds.
pub(crate) fn patience() -> Duration {
    let seconds = std::env::var("TESTKIT_PATIENCE").ok();
    Duration::from_secs(seconds.and_then(|text| text.parse().ok()).unwrap_or(240))
}

#[derive(Default)]
pub(crate) struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    /// A failed assertion poisons the lock, and its report still has to read the state.
    pub(crate) fn read(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.read());
        self.changed.notify_all();
        result
    }

    /// Blocks until `find` returns something, asking it again after each update.
    pub(crate) fn wait<R>(&self, what: &str, find: impl FnMut(&T) -> Option<R>) -> Result<R> {
        self.wait_within(patience(), find).with_context(|| format!("gave up waiting for {what}"))
    }

    pub(crate) fn wait_within<R>(&self, limit: Duration, mut find: impl FnMut(&T) -> Option<R>) -> Option<R> {
        let mut found = None;
        drop(self.changed.wait_timeout_while(self.read(), limit, |value| {
            found = find(value);
            found.is_none()
        }));
        found
    }
}
