//! Whether a route is worth trying: a circuit breaker that all children share.
//!
//! A failing route rests, longer each time. When the rest is over one request probes it, and the others
//! follow once that one makes progress or has outlived the way the route was failing. News is ordered by when
//! its request was sent, so that a late failure never undoes a recovery.

use std::time::Duration;

use crate::{
    failure::{Fault, Kind},
    time::{Instant, doubled},
};

/// Failures in a row before a route rests. Fewer would send children off their prompt cache by chance.
const STRIKES: u32 = 3;
/// The first rest and the longest, for faults and throttles.
const BRIEF_RESTS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(1));
/// The same where a probe costs more, or the fault needs mending: stalls, and refusals that are not understood.
const LONG_RESTS: (Duration, Duration) = (Duration::from_secs(30), Duration::from_mins(5));
/// The same for a plan that seems spent and states no reset. It starts short, since the words may be a throttle's.
const SPENT_RESTS: (Duration, Duration) = (Duration::from_secs(15), Duration::from_mins(5));
const BAD_KEY_REST: Duration = Duration::from_mins(5);
/// Stated resets can be wrong, and plans get topped up.
const LONGEST_STATED_REST: Duration = Duration::from_mins(15);
/// The waits before the probes that test a guess that a plan is spent. A stated reset needs only the first.
const VERIFYING_GAPS: [Duration; 2] = [Duration::from_millis(1500), Duration::from_secs(4)];
/// A probe passes without progress after so many times the length of the last failure, and no sooner than this.
const PROBE_LENGTHS: u32 = 3;
const SHORTEST_PROBE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct Health {
    strikes: u32,
    /// The fault behind the last strike.
    complaint: Option<Fault>,
    /// Rests since the route last gave a whole answer.
    rests: u32,
    rest: Option<Rest>,
    /// When the newest request that showed the route to be sound was sent.
    sound_at: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rest {
    pub(crate) fault: Fault,
    /// Since when the route has been out, not counting times when nobody wanted it.
    pub(crate) since: Instant,
    /// When the latest failure that counted was seen.
    pub(crate) began: Instant,
    pub(crate) until: Instant,
    /// Whether it took requests and answered none, so that any progress ends the rest.
    pub(crate) stalled: bool,
    /// Later requests that met the same kind of fault.
    confirmations: usize,
    /// How long a probe must last to pass without progress, so that a slow thinker holds nobody up.
    probe_length: Duration,
    probe_sent: Option<Instant>,
}

/// What a route can take now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Open,
    /// One request, as a probe.
    Probation,
    /// Nothing, until the probe in flight fails or `passes`.
    Probing {
        sent: Instant,
        passes: Instant,
    },
    Resting,
}

impl Rest {
    /// Whether only the owner or the calendar can end it.
    pub(crate) fn is_of_account(&self) -> bool {
        matches!(self.fault.kind, Kind::PlanSpent | Kind::BadKey)
    }

    /// Whether the route may be back at any moment.
    pub(crate) fn is_open_ended(&self) -> bool {
        !self.is_of_account() && self.fault.resets_at.is_none()
    }

    /// When the route was last tried.
    pub(crate) fn last_tried(&self) -> Instant {
        self.probe_sent.unwrap_or(self.began)
    }

    /// When a probe should test the guess that the plan is spent, unless enough have.
    pub(crate) fn verify_at(&self) -> Option<Instant> {
        let gaps = if self.fault.resets_at.is_some() { &VERIFYING_GAPS[..1] } else { &VERIFYING_GAPS };
        gaps.get(self.confirmations).filter(|_| self.fault.kind == Kind::PlanSpent).map(|gap| self.began + *gap)
    }

    /// When the route is expected to serve again.
    pub(crate) fn back_at(&self, now: Instant) -> Instant {
        self.fault.resets_at.unwrap_or(if self.is_of_account() { Instant::NEVER } else { now })
    }

    /// Whether a `fault` from before this rest began says that the route is out for longer.
    fn is_outranked_by(&self, fault: &Fault) -> bool {
        let rank = |fault: &Fault| (matches!(fault.kind, Kind::PlanSpent | Kind::BadKey), fault.resets_at);
        rank(fault) > rank(&self.fault)
    }
}

impl Health {
    pub(super) fn rest(&self) -> Option<&Rest> {
        self.rest.as_ref()
    }

    /// What was last held against the route, until it answers again.
    pub(super) fn complaint(&self) -> Option<&Fault> {
        self.complaint.as_ref()
    }

    /// Whether it has answered, and has not failed since.
    pub(super) fn is_proven(&self) -> bool {
        self.sound_at.is_some() && self.strikes == 0
    }

    pub(super) fn access(&self, now: Instant) -> Access {
        let Some(rest) = &self.rest else { return Access::Open };
        match rest.probe_sent.map(|sent| (sent, sent + rest.probe_length)) {
            Some((sent, passes)) if now < passes => Access::Probing { sent, passes },
            Some(_) => Access::Open,
            None if now < rest.until => Access::Resting,
            None => Access::Probation,
        }
    }

    /// Ends a rest whose length was only a guess, so that the route is probed. Says whether there was one.
    pub(super) fn hasten(&mut self, now: Instant) -> bool {
        let rest = self.rest.as_mut().filter(|rest| rest.is_open_ended() && !rest.stalled && rest.until > now);
        rest.map(|rest| rest.until = now).is_some()
    }

    /// Notes a request that heeds health, and says whether it is the probe.
    pub(super) fn admit(&mut self, now: Instant) -> bool {
        let Some(rest) = self.rest.as_mut().filter(|rest| rest.probe_sent.is_none()) else { return false };
        rest.since = rest.since + (now - rest.until);
        rest.until = rest.until.max(now);
        rest.probe_sent = Some(now);
        true
    }

    /// Makes way for another probe, if the one `admitted` at that time has ended and taught nothing.
    pub(super) fn withdraw_probe(&mut self, admitted: Instant) {
        if let Some(rest) = &mut self.rest {
            rest.probe_sent.take_if(|sent| *sent == admitted);
        }
    }

    /// Notes progress of a request `sent` at that time, and says whether that ends a rest.
    pub(super) fn progressed(&mut self, sent: Instant) -> bool {
        let ended = self.rest.take_if(|rest| rest.stalled || sent > rest.began).is_some();
        self.sound_at = self.sound_at.max(ended.then_some(sent));
        ended
    }

    pub(super) fn answered(&mut self, sent: Instant) {
        if self.rest.is_none() {
            *self = Self { sound_at: self.sound_at.max(Some(sent)), ..Self::default() };
        }
    }

    /// Blames the route for a request `sent` at that time. `jitter` is from 0 to 1.
    pub(super) fn failed(&mut self, fault: &Fault, sent: Instant, now: Instant, jitter: f64) {
        let is_old = self.rest.as_ref().is_some_and(|rest| sent <= rest.began && !rest.is_outranked_by(fault));
        if is_old || Some(sent) < self.sound_at {
            return;
        }
        self.strikes += 1;
        self.complaint = Some(fault.clone());
        // A fault that states no reset does not say that the stated one is void.
        let stated = self.rest.as_ref().map(|rest| &rest.fault).filter(|earlier| earlier.resets_at > Some(now));
        let fault = stated.filter(|_| fault.resets_at.is_none()).unwrap_or(fault).clone();
        let grown = |(first, longest)| doubled(first, self.rests, longest).mul_f64(0.8 + 0.4 * jitter);
        let length = match (fault.resets_at, fault.kind) {
            (Some(at), _) => (at - now).clamp(BRIEF_RESTS.0, LONGEST_STATED_REST),
            (_, Kind::PlanSpent) => doubled(SPENT_RESTS.0, 2 * self.rests, SPENT_RESTS.1),
            (_, Kind::BadKey) => BAD_KEY_REST,
            (_, Kind::Throttled | Kind::RateLimited) => grown(BRIEF_RESTS),
            _ if self.strikes < STRIKES && self.rests == 0 => return,
            (_, Kind::Unknown) => grown(LONG_RESTS),
            _ => grown(BRIEF_RESTS),
        };
        self.begin_rest(fault, sent, now, now + length);
    }

    /// Rests a route that has shown no progress since a request was `sent`.
    pub(super) fn stalled(&mut self, fault: &Fault, sent: Instant, now: Instant) {
        if self.rest.as_ref().is_none_or(|rest| sent > rest.began && rest.is_open_ended()) {
            // Each probe costs a child the same wait, so they must be far apart next to it.
            let length = doubled(LONG_RESTS.0.max((now - sent) * 4), self.rests, LONG_RESTS.1);
            let rest = self.begin_rest(fault.clone(), sent, now, now + length);
            (rest.stalled, rest.since) = (true, rest.since.min(sent));
        }
    }

    /// Takes on a rest that another process began, unless this one knows something newer.
    pub(super) fn adopt(&mut self, fault: Fault, began: Instant, until: Instant) {
        if self.sound_at < Some(began) && self.rest.as_ref().is_none_or(|rest| rest.began < began) {
            self.begin_rest(fault, began, began, until);
        }
    }

    fn begin_rest(&mut self, fault: Fault, sent: Instant, began: Instant, until: Instant) -> &mut Rest {
        let earlier = self.rest.take();
        let since = earlier.as_ref().map_or(began, |rest| rest.since);
        let is_news = earlier.as_ref().is_none_or(|rest| sent > rest.began);
        let alike = earlier.filter(|rest| rest.fault.kind == fault.kind);
        let confirmations = alike.map_or(0, |rest| rest.confirmations + usize::from(is_news));
        let probe_length = SHORTEST_PROBE.max((began - sent) * PROBE_LENGTHS);
        self.rests += u32::from(is_news);
        self.rest.insert(Rest {
            fault,
            since,
            began,
            until,
            stalled: false,
            confirmations,
            probe_length,
            probe_sent: None,
        })
    }

    /// Forgets every failure.
    pub(super) fn reset(&mut self) {
        *self = Self { sound_at: self.sound_at, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> Instant {
        Instant::from_millis(seconds * 1000)
    }

    fn fault(kind: Kind, resets_at: Option<Instant>) -> Fault {
        Fault { resets_at, ..Fault::new(kind, "") }
    }

    fn until(health: &Health) -> Option<Instant> {
        health.rest().map(|rest| rest.until)
    }

    #[test]
    fn rests_begin_after_repeats_and_double_with_each_failed_probe() {
        let (mut health, transient) = (Health::default(), fault(Kind::Transient, None));
        let rests = [1, 2, 3].map(|second| {
            health.failed(&transient, at(second), at(second), 0.5);
            until(&health)
        });
        assert_eq!(rests, [None, None, Some(at(4))]);
        assert_eq!(health.access(at(4)), Access::Probation);
        assert!(health.admit(at(4)) && !health.admit(at(4)));
        assert_eq!(health.access(at(5)), Access::Probing { sent: at(4), passes: at(6) });
        health.failed(&transient, at(4), at(5), 0.5);
        assert_eq!(until(&health), Some(at(7)));
    }

    #[test]
    fn a_request_from_before_the_rest_neither_lengthens_nor_ends_it() {
        let mut health = Health::default();
        health.failed(&fault(Kind::PlanSpent, None), at(1), at(2), 0.5);
        health.failed(&fault(Kind::PlanSpent, None), at(1), at(10), 0.5);
        health.failed(&fault(Kind::Throttled, None), at(1), at(11), 0.5);
        assert!(!health.progressed(at(1)));
        assert_eq!(until(&health), Some(at(17)));
    }

    #[test]
    fn of_two_stated_resets_the_later_wins_up_to_a_quarter_of_an_hour() {
        for resets in [[20, 86_400], [86_400, 20]] {
            let mut health = Health::default();
            for reset in resets {
                health.failed(&fault(Kind::PlanSpent, Some(at(reset))), at(1), at(2), 0.5);
            }
            assert_eq!(until(&health), Some(at(902)));
        }
    }

    #[test]
    fn only_a_rest_of_guessed_length_is_hastened() {
        for (kind, resets_at, then) in [
            (Kind::Throttled, None, Access::Probation),
            (Kind::Throttled, Some(at(40)), Access::Resting),
            (Kind::PlanSpent, None, Access::Resting),
        ] {
            let mut health = Health::default();
            health.failed(&fault(kind, resets_at), at(1), at(1), 0.5);
            health.hasten(at(1));
            assert_eq!(health.access(at(1)), then);
        }
    }
}
