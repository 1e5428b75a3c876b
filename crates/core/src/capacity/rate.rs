//! Requests a minute, over a sliding window, and a limit on them that is learned from refusals.
//!
//! A refusal is for the rate if its words say so, or if it comes at the same count of requests as the one
//! before, though at another load. The limit is that count. One request goes beyond it now and then, and if
//! that one is served the limit is forgotten, so that a wrong reading costs seconds.

use std::{collections::VecDeque, time::Duration};

use super::concurrency::trial_gap;
use crate::time::Instant;

const MINUTE: Duration = Duration::from_mins(1);
/// A little over a minute, because the provider counts a request when it arrives, not when it is sent.
const WINDOW: Duration = Duration::from_millis(60_500);
/// Requests served between two refusals, for those to be separate evidence.
const SERVED_BETWEEN: u32 = 3;

/// When the requests of the last minute were sent.
#[derive(Debug, Default)]
pub(super) struct Window {
    sent: VecDeque<Instant>,
}

#[derive(Debug, Default)]
pub(super) struct Rate {
    /// The requests that were not refused.
    pub(super) accepted: Window,
    learned: Option<Learned>,
    last_refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Learned {
    pub(super) per_minute: u32,
    pub(super) trial_at: Instant,
    trials: u32,
}

#[derive(Clone, Copy, Debug)]
struct Refusal {
    accepted: u32,
    serving: u32,
    served_since: u32,
}

impl Window {
    pub(super) fn count(&mut self, now: Instant) {
        while self.sent.pop_front_if(|sent| *sent + WINDOW <= now).is_some() {}
        self.sent.push_back(now);
    }

    /// A count of these requests and some `more`.
    pub(super) fn with(&self, mut more: Vec<Instant>) -> Self {
        more.extend(&self.sent);
        more.sort_unstable();
        Self { sent: more.into() }
    }

    /// Takes back a request that was `counted` at that time.
    pub(super) fn uncount(&mut self, counted: Instant) {
        if let Ok(index) = self.sent.binary_search(&counted) {
            self.sent.remove(index);
        }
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

impl Rate {
    pub(super) fn learned(&self) -> Option<Learned> {
        self.learned
    }

    pub(super) fn begin_trial(&mut self, now: Instant) {
        if let Some(learned) = &mut self.learned {
            learned.trials += 1;
            learned.trial_at = now + trial_gap(learned.trials);
        }
    }

    pub(super) fn served(&mut self, was_trial: bool) {
        self.learned.take_if(|_| was_trial);
        if let Some(refusal) = &mut self.last_refusal {
            refusal.served_since += 1;
        }
    }

    /// Learns from the refusal of a request `sent` at that time, and says whether the rate explains it.
    pub(super) fn refused(&mut self, sent: Instant, serving: u32, is_known_as_rate: bool, now: Instant) -> bool {
        let in_its_minute = self.accepted.sent.iter().filter(|other| **other <= sent && sent < **other + MINUTE);
        let accepted = in_its_minute.count().try_into().unwrap_or(u32::MAX);
        let before = self.last_refusal.replace(Refusal { accepted, serving, served_since: 0 });
        let recurs = before.is_some_and(|before| {
            let could_be_load = serving > 0 && before.serving == serving;
            before.accepted == accepted && before.served_since >= SERVED_BETWEEN && !could_be_load
        });
        let explains = accepted > 0 && (is_known_as_rate || recurs);
        if explains {
            let first = Learned { per_minute: accepted, trial_at: now + trial_gap(0), trials: 0 };
            self.learned = Some(Learned { per_minute: accepted, ..self.learned.unwrap_or(first) });
        }
        explains
    }

    pub(super) fn forget_limit(&mut self) {
        self.learned = None;
    }
}
