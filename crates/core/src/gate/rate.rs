//! A declared number of requests a minute, over a sliding window.

use std::{collections::VecDeque, time::Duration};

use crate::time::Instant;

/// A little over a minute, because the provider counts a request when it arrives, not when it is sent.
const WINDOW: Duration = Duration::from_millis(60_500);

#[derive(Debug, Default)]
pub(super) struct Rate {
    sent: VecDeque<Instant>,
}

impl Rate {
    pub(super) fn count(&mut self, now: Instant) {
        while self.sent.front().is_some_and(|sent| *sent + WINDOW <= now) {
            self.sent.pop_front();
        }
        self.sent.push_back(now);
    }

    /// When a request may go that has `ahead` others to go first, if not at any time.
    pub(super) fn free_at(&self, per_minute: u32, ahead: usize) -> Option<Instant> {
        let per_minute = per_minute as usize;
        let windows = u32::try_from(ahead / per_minute).unwrap_or(u32::MAX);
        let must_expire =
            (self.sent.len() + ahead % per_minute).checked_sub(per_minute).or((windows > 0).then_some(0))?;
        Some(*self.sent.get(must_expire)? + WINDOW * windows.saturating_add(1))
    }
}
