//! A provider's concurrency limit, learned from its refusals.
//!
//! A refusal shows the limit directly: it is the number of requests that were being served. So the
//! estimate drops straight to that, not by a factor. It is regained by asking for one more now and then:
//! less often after each refusal, and in doubling steps while nothing is refused. The pace goes by time,
//! not by requests, because a refusal costs a moment however long the requests last.

use std::time::Duration;

use crate::time::{Instant, doubled};

const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(super) struct Learned {
    estimate: Option<Estimate>,
    /// The estimate before the present run of refusals, and when the latest of them came.
    undo: Option<(Option<Estimate>, Instant)>,
}

#[derive(Clone, Copy, Debug)]
struct Estimate {
    limit: u32,
    raise_at: Instant,
    /// Raises since the last refusal.
    raises: u32,
    /// Raises in a row that were refused.
    rebuffs: u32,
}

impl Learned {
    pub(super) fn limit(&self) -> Option<u32> {
        self.estimate.map(|estimate| estimate.limit)
    }

    /// When it may next be raised.
    pub(super) fn raise_at(&self) -> Option<Instant> {
        self.estimate.map(|estimate| estimate.raise_at)
    }

    pub(super) fn raise(&mut self, now: Instant) {
        if let Some(estimate) = &mut self.estimate {
            if estimate.raises > 0 {
                estimate.rebuffs = 0;
            }
            estimate.limit = estimate.limit.saturating_add(2_u32.saturating_pow(estimate.raises));
            estimate.raises += 1;
            estimate.raise_at = now + FIRST_PATIENCE;
        }
    }

    /// Notes a refusal that came while the provider was `serving` so many requests.
    pub(super) fn refused(&mut self, serving: u32, now: Instant) {
        let before = self.estimate;
        self.undo = Some((self.undo.map_or(before, |(first, _)| first), now));
        let rebuffs = before.map_or(0, |estimate| estimate.rebuffs + u32::from(estimate.raises > 0));
        self.estimate = Some(Estimate {
            limit: self.limit().unwrap_or(u32::MAX).min(serving.max(1)),
            raise_at: now + doubled(FIRST_PATIENCE, rebuffs, LONGEST_PATIENCE),
            raises: 0,
            rebuffs,
        });
    }

    /// Notes that a request `sent` at that time was served, which confirms the refusals before it as a limit.
    pub(super) fn served(&mut self, sent: Instant) {
        self.undo.take_if(|(_, refused)| sent >= *refused);
    }

    /// Takes back the present run of refusals: nothing at all is served, so they were an outage and not a limit.
    pub(super) fn retract(&mut self) {
        if let Some((before, _)) = self.undo.take() {
            self.estimate = before;
        }
    }
}
