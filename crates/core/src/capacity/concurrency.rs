//! A limit on requests at once, learned from refusals.
//!
//! A refusal shows the limit directly: it is the number of requests that were being served. So the
//! estimate drops straight to that, not by a factor. It is regained by a trial of one more now and then:
//! less often after each refusal, and in doubling steps while nothing is refused. The pace goes by time,
//! not by requests, because a refusal costs a moment however long the requests last.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::{Instant, doubled};

const FIRST_TRIAL_GAP: Duration = Duration::from_secs(2);
const LONGEST_TRIAL_GAP: Duration = Duration::from_secs(30);
/// How long after a refusal the news of other hosts' refusals in the same burst may still come.
const BURST_NEWS: Duration = Duration::from_millis(300);

/// The wait before a learned limit is tried again, after so many trials in a row were refused.
pub(super) fn trial_gap(refused_trials: u32) -> Duration {
    doubled(FIRST_TRIAL_GAP, refused_trials, LONGEST_TRIAL_GAP)
}

#[derive(Debug, Default)]
pub(super) struct Concurrency {
    estimate: Option<Estimate>,
    /// The estimate before the present run of refusals, and when the latest of them came.
    undo: Option<(Option<Estimate>, Instant)>,
    /// The estimate as other hosts know it.
    shared: Option<Lesson>,
}

/// An estimate, as hosts tell each other of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lesson {
    limit: u32,
    raises: u32,
    refused_trials: u32,
}

#[derive(Clone, Copy, Debug)]
struct Estimate {
    limit: u32,
    trial_at: Instant,
    /// Raises since the last refusal.
    raises: u32,
    refused_trials: u32,
}

impl Concurrency {
    pub(super) fn limit(&self) -> Option<u32> {
        self.estimate.map(|estimate| estimate.limit)
    }

    /// From when one request may go beyond the limit.
    pub(super) fn trial_at(&self) -> Option<Instant> {
        self.estimate.map(|estimate| estimate.trial_at)
    }

    /// Raises the limit for a trial, at least to the `needed` one.
    pub(super) fn raise(&mut self, needed: u32, now: Instant) {
        if let Some(estimate) = &mut self.estimate {
            if estimate.raises > 0 {
                estimate.refused_trials = 0;
            }
            estimate.limit = estimate.limit.saturating_add(2_u32.saturating_pow(estimate.raises)).max(needed);
            estimate.raises += 1;
            estimate.trial_at = now + FIRST_TRIAL_GAP;
        }
    }

    /// Notes a refusal that came while so many requests were being served.
    pub(super) fn refused(&mut self, serving: u32, now: Instant) {
        let before = self.estimate;
        self.undo = Some((self.undo.map_or(before, |(first, _)| first), now));
        let refused_trials = before.map_or(0, |estimate| estimate.refused_trials + u32::from(estimate.raises > 0));
        self.estimate = Some(Estimate {
            limit: self.limit().unwrap_or(u32::MAX).min(serving),
            trial_at: now + trial_gap(refused_trials),
            raises: 0,
            refused_trials,
        });
    }

    /// Notes that other hosts have fewer requests now, so that all have so many `in_flight`.
    ///
    /// A burst's refusal counts their requests as served, though some were being refused too. A trial goes alone.
    pub(super) fn recount(&mut self, in_flight: u32, now: Instant) {
        let is_burst = self.undo.is_some_and(|(_, refused)| now < refused + BURST_NEWS);
        if let Some(estimate) = self.estimate.as_mut().filter(|it| is_burst && it.refused_trials == 0) {
            estimate.limit = estimate.limit.min(in_flight.max(1));
        }
    }

    /// Notes that a request `sent` at that time was served, which confirms the refusals before it as a limit.
    pub(super) fn served(&mut self, sent: Instant) {
        self.undo.take_if(|(_, refused)| sent >= *refused);
    }

    /// The estimate, if it has changed since other hosts were told.
    #[expect(clippy::option_option, reason = "that there is no longer a limit is news too")]
    pub(super) fn take_news(&mut self) -> Option<Option<Lesson>> {
        let lesson = self.estimate.map(|Estimate { limit, raises, refused_trials, .. }| Lesson {
            limit,
            raises,
            refused_trials,
        });
        (std::mem::replace(&mut self.shared, lesson) != lesson).then_some(lesson)
    }

    /// Takes what another host learned so long ago.
    pub(super) fn adopt(&mut self, lesson: Option<Lesson>, age: Duration, now: Instant) {
        // Of two refusals at about one time, the one at the lower load is nearer the truth.
        let was_just_refused = |own: &Estimate| own.raises == 0 && own.trial_at > now;
        let own = self.estimate.filter(was_just_refused).filter(|_| lesson.is_some_and(|it| it.raises == 0));
        let estimate = |Lesson { limit, raises, refused_trials }| {
            let refused_trials = if age < LONGEST_TRIAL_GAP { refused_trials } else { 0 };
            let trial_at = now + trial_gap(if raises == 0 { refused_trials } else { 0 });
            Estimate { limit: own.map_or(limit, |own| own.limit.min(limit)).max(1), trial_at, raises, refused_trials }
        };
        self.estimate = lesson.map(estimate);
        self.shared =
            lesson.zip(self.estimate).map(|(told, taken)| Lesson { refused_trials: taken.refused_trials, ..told });
    }

    /// Forgets the estimate.
    pub(super) fn forget(&mut self) {
        (self.estimate, self.undo) = (None, None);
    }

    /// Takes back the present run of refusals, which has turned out to be an outage.
    pub(super) fn retract(&mut self) {
        if let Some((before, _)) = self.undo.take() {
            self.estimate = before;
        }
    }
}
