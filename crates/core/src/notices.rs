//! Tells the owner of long waits, but not of each one.

use std::time::Duration;

use crate::time::Instant;

pub(crate) const LONG_WAIT: Duration = Duration::from_secs(10);
const GAP: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Notices {
    last: Option<Instant>,
}

impl Notices {
    /// Whether a wait of this `length` is to be told of: it is long, and none was told of lately.
    pub(crate) fn is_due(&mut self, length: Duration, now: Instant) -> bool {
        let is_due = length >= LONG_WAIT && self.last.is_none_or(|last| now - last >= GAP);
        if is_due {
            self.last = Some(now);
        }
        is_due
    }
}
