//! The driver's time, and the pauses in it.
//!
//! A process that is stopped, or whose machine sleeps, is not told so. But it then calls later than it was asked to.

use std::time::Duration;

use crate::time::Instant;

/// How often a busy engine asks to be called, so that a pause shows.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A call that is later than this was not just kept by other work.
const TOLERANCE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct Clock {
    now: Instant,
    /// When the driver has been asked to call.
    expected: Option<Instant>,
}

impl Clock {
    pub(crate) fn now(&self) -> Instant {
        self.now
    }

    /// Moves on to `now`, never back. If the process has not been running, returns for how long.
    pub(crate) fn advance(&mut self, now: Instant) -> Option<Duration> {
        let elapsed = now - self.now;
        self.now = self.now.max(now);
        self.expected.take_if(|expected| now - *expected > TOLERANCE).map(|_| elapsed)
    }

    /// When to be called again, given the next `deadline`.
    pub(crate) fn wake_at(&mut self, deadline: Option<Instant>, is_busy: bool) -> Option<Instant> {
        self.expected = deadline.into_iter().chain(is_busy.then_some(self.now + HEARTBEAT)).min();
        self.expected
    }
}
