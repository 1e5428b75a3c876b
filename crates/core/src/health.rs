//! Whether a route is worth trying: a circuit breaker that all children share.
//!
//! A failing route rests, twice as long each time. When the rest is over one request probes it,
//! and the others follow once that one makes progress or has outlived the way the route was failing.

use std::time::Duration;

use crate::{
    failure::{Fault, Kind},
    time::{Instant, doubled},
};

/// Failures in a row before a route rests. Fewer would send children off their prompt cache by chance.
const STRIKES: u32 = 3;
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// For a spent plan that states no reset, and for a refused credential.
const ACCOUNT_REST: Duration = Duration::from_secs(5 * 60);
/// Stated resets can be wrong, and plans get topped up.
const LONGEST_STATED_REST: Duration = Duration::from_secs(15 * 60);
/// How often a pool that is wholly out may try an account ahead of its time.
const ACCOUNT_PROBE_GAP: Duration = Duration::from_secs(5);
const SHORTEST_PROBE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct Health {
    strikes: u32,
    /// Rests since the route last gave a whole answer.
    rests: u32,
    rest: Option<Rest>,
}

#[derive(Debug)]
pub(crate) struct Rest {
    pub(crate) fault: Fault,
    /// When the route went out; failed probes do not change it.
    pub(crate) out_since: Instant,
    /// When the latest failure that counted was seen.
    pub(crate) began: Instant,
    pub(crate) until: Instant,
    /// How long a probe must last to pass without progress, so that a slow thinker holds nobody up.
    probe_length: Duration,
    probe_sent: Option<Instant>,
}

impl Rest {
    fn is_of_account(&self) -> bool {
        matches!(self.fault.kind, Kind::PlanSpent | Kind::Credential)
    }

    fn is_open_ended(&self) -> bool {
        !self.is_of_account() && self.fault.resets_at.is_none()
    }

    /// When the route was last tried.
    pub(crate) fn last_tried(&self) -> Instant {
        self.probe_sent.unwrap_or(self.began)
    }
}

/// What a route can take now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Open,
    /// One request, as a probe.
    Probation,
    /// Nothing, until the probe in flight fails, or passes at this time at the latest.
    Probing(Instant),
    /// Nothing, until this time.
    Resting(Instant),
}

impl Health {
    pub(crate) fn rest(&self) -> Option<&Rest> {
        self.rest.as_ref()
    }

    pub(crate) fn access(&self, now: Instant) -> Access {
        let Some(rest) = &self.rest else { return Access::Open };
        match rest.probe_sent.map(|sent| sent + rest.probe_length) {
            Some(passes) if now < passes => Access::Probing(passes),
            Some(_) => Access::Open,
            None if now < rest.until => Access::Resting(rest.until),
            None => Access::Probation,
        }
    }

    /// Whether a new child with nowhere else to go may probe a spent plan or a refused key before its rest is over.
    ///
    /// An account is only mended by its owner, whose next act is to start a child.
    pub(crate) fn may_be_mended(&self, now: Instant) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.is_of_account() && rest.began + ACCOUNT_PROBE_GAP <= now)
    }

    /// The rest, if its length is only a guess.
    pub(crate) fn open_ended_rest(&self) -> Option<&Rest> {
        self.rest.as_ref().filter(|rest| rest.is_open_ended())
    }

    /// Ends a rest whose length was only a guess, so that the route is probed.
    pub(crate) fn hasten(&mut self, now: Instant) {
        if let Some(rest) = self.rest.as_mut().filter(|rest| rest.is_open_ended()) {
            rest.until = rest.until.min(now);
        }
    }

    /// Notes a request that heeds health, and says whether it is the probe.
    pub(crate) fn admit(&mut self, now: Instant) -> bool {
        let unprobed = self.rest.as_mut().filter(|rest| rest.probe_sent.is_none());
        unprobed.map(|rest| rest.probe_sent = Some(now)).is_some()
    }

    /// Makes way for another probe, if the one `admitted` at that time has ended and taught nothing.
    pub(crate) fn withdraw_probe(&mut self, admitted: Instant) {
        if let Some(rest) = &mut self.rest {
            rest.probe_sent.take_if(|sent| *sent == admitted);
        }
    }

    /// Notes progress of a request `sent` at that time, and returns the rest that this ends.
    pub(crate) fn progressed(&mut self, sent: Instant) -> Option<Rest> {
        self.rest.take_if(|rest| sent > rest.began)
    }

    pub(crate) fn answered(&mut self) {
        if self.rest.is_none() {
            *self = Self::default();
        }
    }

    /// Blames the route for a request `sent` at that time, and says whether a rest began or grew.
    pub(crate) fn failed(&mut self, fault: &Fault, sent: Instant, now: Instant, jitter: f64) -> bool {
        let overtaken = self.rest.as_ref().filter(|rest| sent <= rest.began);
        if overtaken.is_some_and(|rest| {
            rest.fault.kind == fault.kind && rest.fault.resets_at.is_some() >= fault.resets_at.is_some()
        }) {
            return false;
        }
        self.strikes += 1;
        let stated = fault.resets_at.map(|at| (at - now).clamp(FIRST_REST, LONGEST_STATED_REST));
        let length = match fault.kind {
            Kind::Own => return false,
            Kind::Passing | Kind::Other if self.strikes < STRIKES && self.rests == 0 && stated.is_none() => {
                return false;
            }
            Kind::PlanSpent | Kind::Credential => stated.unwrap_or(ACCOUNT_REST),
            Kind::Passing | Kind::Other | Kind::Throttled => {
                stated.unwrap_or_else(|| doubled(FIRST_REST, self.rests, LONGEST_REST).mul_f64(0.8 + 0.4 * jitter))
            }
        };
        if overtaken.is_some_and(|rest| rest.until >= now + length) {
            return false;
        }
        // The failure of a probe tells the route's present state; of any other, the later end wins.
        let earlier = self.rest.as_ref().filter(|rest| rest.probe_sent.is_none()).map(|rest| rest.until);
        self.rests += 1;
        self.begin_rest(fault.clone(), now, earlier.unwrap_or(now).max(now + length), (now - sent) * 3);
        true
    }

    /// Takes on a rest that another process began, unless this one knows something newer.
    pub(crate) fn adopt(&mut self, fault: Fault, began: Instant, until: Instant) -> bool {
        let newer = self.rest.as_ref().is_none_or(|rest| rest.began < began && rest.until < until);
        if newer {
            self.begin_rest(fault, began, until, Duration::ZERO);
        }
        newer
    }

    fn begin_rest(&mut self, fault: Fault, began: Instant, until: Instant, probe_length: Duration) {
        let out_since = self.rest.as_ref().map_or(began, |rest| rest.out_since);
        let probe_length = probe_length.max(SHORTEST_PROBE);
        self.rest = Some(Rest { fault, out_since, began, until, probe_length, probe_sent: None });
    }

    /// Forgets everything, and returns the rest that this ends.
    pub(crate) fn reset(&mut self) -> Option<Rest> {
        std::mem::take(self).rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> Instant {
        Instant::from_millis(seconds * 1000)
    }

    fn fault(kind: Kind, resets_at: Option<Instant>) -> Fault {
        Fault { kind, code: String::new(), detail: String::new(), resets_at }
    }

    #[test]
    fn rests_begin_after_repeats_and_double_with_each_failed_probe() {
        let mut health = Health::default();
        let passing = fault(Kind::Passing, None);
        let rested = [1, 2, 3].map(|second| health.failed(&passing, at(second), at(second), 0.5));
        assert_eq!((rested, health.access(at(3))), ([false, false, true], Access::Resting(at(4))));
        assert_eq!(health.access(at(4)), Access::Probation);
        assert!(health.admit(at(4)) && !health.admit(at(4)));
        assert_eq!(health.access(at(5)), Access::Probing(at(6)));
        health.failed(&passing, at(4), at(5), 0.5);
        assert_eq!(health.access(at(5)), Access::Resting(at(7)));
    }

    #[test]
    fn a_request_from_before_the_rest_neither_lengthens_nor_ends_it() {
        let mut health = Health::default();
        health.failed(&fault(Kind::PlanSpent, None), at(1), at(2), 0.5);
        assert!(!health.failed(&fault(Kind::PlanSpent, None), at(1), at(60), 0.5));
        assert!(!health.failed(&fault(Kind::Throttled, None), at(1), at(61), 0.5));
        assert!(health.progressed(at(1)).is_none());
        assert_eq!(health.access(at(62)), Access::Resting(at(302)));
    }

    #[test]
    fn of_two_rests_the_later_end_wins_up_to_a_quarter_of_an_hour() {
        let mut health = Health::default();
        health.failed(&fault(Kind::Throttled, None), at(1), at(2), 0.5);
        health.failed(&fault(Kind::PlanSpent, Some(at(86_400))), at(1), at(2), 0.5);
        assert_eq!(health.access(at(3)), Access::Resting(at(902)));
    }

    #[test]
    fn only_a_rest_of_guessed_length_is_hastened() {
        for (kind, resets_at, then) in [
            (Kind::Throttled, None, Access::Probation),
            (Kind::Throttled, Some(at(40)), Access::Resting(at(40))),
            (Kind::PlanSpent, None, Access::Resting(at(301))),
        ] {
            let mut health = Health::default();
            health.failed(&fault(kind, resets_at), at(1), at(1), 0.5);
            health.hasten(at(1));
            assert_eq!(health.access(at(1)), then);
            assert_eq!([2, 9].map(|second| health.may_be_mended(at(second))), [false, kind == Kind::PlanSpent]);
        }
    }
}
