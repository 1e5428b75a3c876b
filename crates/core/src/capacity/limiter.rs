//! Enforces the limits of one provider or one route: requests at once and requests a minute, declared and learned.

use std::time::Duration;

use super::{
    concurrency::Concurrency,
    rate::{Rate, Window},
};
use crate::{
    real,
    sharing::{Load, Others},
    time::Instant,
};

#[derive(Debug, Default)]
pub(super) struct Limiter {
    pub(super) declared: Declared,
    pub(super) others: Others,
    pub(super) concurrency: Concurrency,
    sent: Window,
    /// The requests of all hosts, if others have made any.
    sent_by_all: Option<Window>,
    rate: Rate,
    refusals: u32,
    /// Set by a refusal that states a short wait.
    paused_until: Instant,
}

/// The limits that the owner wrote down.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Declared {
    pub(super) at_once: Option<u32>,
    pub(super) per_minute: Option<u32>,
}

/// The limiter as a request found it, for reading the request's fate later.
#[derive(Clone, Copy, Debug)]
pub(super) struct Admission {
    others: u32,
    refusals: u32,
    counted: Instant,
    beyond_concurrency: bool,
    beyond_rate: bool,
}

/// A refusal for going too fast.
#[derive(Clone, Copy, Debug)]
pub(super) struct Throttle {
    /// Whether its words say that the limit is per minute.
    pub(super) per_minute: bool,
    pub(super) pause: Duration,
}

impl Admission {
    /// Whether the request went beyond a learned limit, to see if that still holds.
    pub(super) fn is_trial(self) -> bool {
        self.beyond_concurrency || self.beyond_rate
    }
}

impl Limiter {
    pub(super) fn learned_limit(&self) -> Option<u32> {
        self.concurrency.limit()
    }

    /// The lowest limit on requests at once.
    pub(super) fn limit(&self, obeys_learned: bool) -> Option<u32> {
        self.declared.at_once.into_iter().chain(self.concurrency.limit().filter(|_| obeys_learned)).min()
    }

    /// Slots that this host's children may still take under `limit`.
    pub(super) fn spare(&self, limit: u32, load: Load) -> usize {
        self.others.spare(limit, load) as usize
    }

    /// The requests in flight on all hosts.
    pub(super) fn in_flight(&self, load: Load) -> u32 {
        load.in_flight() + self.others.in_flight()
    }

    /// Takes the other hosts' loads, and returns what they were.
    pub(super) fn set_others(&mut self, others: Others, load: Load, now: Instant) -> Others {
        let before = std::mem::replace(&mut self.others, others);
        if self.others.in_flight() < before.in_flight() {
            self.concurrency.recount(self.in_flight(load), now);
        }
        before
    }

    /// Takes the times at which other hosts sent requests.
    pub(super) fn set_sent_elsewhere(&mut self, times: Vec<Instant>) {
        self.sent_by_all = (!times.is_empty()).then(|| self.sent.with(times));
    }

    /// Whether the declared limits let a request go now, after `ahead` others have.
    pub(super) fn declared_allows(&self, load: Load, ahead: usize, now: Instant) -> bool {
        self.declared.at_once.is_none_or(|limit| self.spare(limit, load) > ahead)
            && self.declared_rate_frees_at(ahead).is_none_or(|at| at <= now)
    }

    /// Whether a `load` that includes an admitted request is beyond the declared limit, which may be new.
    pub(super) fn is_overfull(&self, load: Load) -> bool {
        self.declared.at_once.is_some_and(|limit| load.in_flight() > limit)
    }

    /// Whether the learned limits let a request go. Each lets one more go when its trial is due.
    pub(super) fn learned_allows(&self, load: Load, ahead: usize, now: Instant) -> bool {
        let trial = usize::from(self.concurrency.trial_at().is_some_and(|at| at <= now));
        let rate_trial = || ahead == 0 && self.rate.learned().is_some_and(|rate| rate.trial_at <= now);
        self.paused_until <= now
            && self.concurrency.limit().is_none_or(|limit| self.spare(limit, load) + trial > ahead)
            && (self.learned_rate_frees_at(ahead).is_none_or(|at| at <= now) || rate_trial())
    }

    fn declared_rate_frees_at(&self, ahead: usize) -> Option<Instant> {
        self.sent_by_all.as_ref().unwrap_or(&self.sent).free_at(self.declared.per_minute?, ahead)
    }

    fn learned_rate_frees_at(&self, ahead: usize) -> Option<Instant> {
        self.rate.accepted.free_at(self.rate.learned()?.per_minute, ahead)
    }

    /// The next time at which room may appear without any request ending.
    pub(super) fn opens_at(&self, now: Instant) -> Option<Instant> {
        let rate_trial = self.rate.learned().map(|rate| rate.trial_at);
        let rates = [self.declared_rate_frees_at(0), self.learned_rate_frees_at(0), rate_trial];
        rates
            .into_iter()
            .chain([Some(self.paused_until), self.concurrency.trial_at()])
            .flatten()
            .filter(|at| *at > now)
            .min()
    }

    /// The seconds that a request is likely to wait behind `ahead` others, if each takes `service` seconds.
    pub(super) fn expected_wait(&self, load: Load, ahead: usize, service: f64, now: Instant) -> f64 {
        let for_slot = self.limit(true).map_or(0.0, |limit| {
            real((ahead + 1).saturating_sub(self.spare(limit, load))) * service / f64::from(limit)
        });
        let rates = [self.declared_rate_frees_at(ahead), self.learned_rate_frees_at(ahead)];
        let for_time = rates.into_iter().flatten().fold(self.paused_until, Instant::max) - now;
        for_slot.max(for_time.as_secs_f64())
    }

    /// Lets in a request that `obeys_learned` limits or not. The `load` does not include it yet.
    pub(super) fn admit(&mut self, load: Load, obeys_learned: bool, now: Instant) -> Admission {
        let beyond_concurrency =
            obeys_learned && self.concurrency.limit().is_some_and(|limit| self.spare(limit, load) == 0);
        if beyond_concurrency {
            self.concurrency.raise(self.others.taken(u32::MAX, load) + 1, now);
        }
        let beyond_rate = obeys_learned && self.learned_rate_frees_at(0).is_some_and(|at| at > now);
        if beyond_rate {
            self.rate.begin_trial(now);
        }
        self.count(now);
        Admission {
            others: self.in_flight(load),
            refusals: self.refusals,
            counted: now,
            beyond_concurrency,
            beyond_rate,
        }
    }

    /// Counts a request towards the rate.
    pub(super) fn count(&mut self, now: Instant) {
        self.windows().for_each(|window| window.count(now));
    }

    /// Notes that an admitted request goes out, which may be much later. The `load` includes it.
    pub(super) fn sent(&mut self, admission: &mut Admission, load: Load, now: Instant) {
        self.withdraw(*admission);
        self.count(now);
        *admission =
            Admission { others: self.in_flight(load) - 1, refusals: self.refusals, counted: now, ..*admission };
    }

    /// Takes a request that was never sent out of the rate.
    pub(super) fn withdraw(&mut self, admission: Admission) {
        self.windows().for_each(|window| window.uncount(admission.counted));
    }

    fn windows(&mut self) -> impl Iterator<Item = &mut Window> {
        [&mut self.sent, &mut self.rate.accepted].into_iter().chain(&mut self.sent_by_all)
    }

    pub(super) fn served(&mut self, admission: Admission) {
        self.concurrency.served(admission.counted);
        self.rate.served(admission.beyond_rate);
    }

    /// Notes a refusal, and returns how many others were being served. The `load` no longer includes it.
    pub(super) fn refused(&mut self, admission: Admission, load: Load) -> u32 {
        // Some that filled the provider may have ended while the refusal was on its way.
        let when_sent = admission.others.saturating_sub(self.refusals.wrapping_sub(admission.refusals));
        self.refusals = self.refusals.wrapping_add(1);
        self.rate.accepted.uncount(admission.counted);
        self.in_flight(load).max(when_sent)
    }

    /// Learns the limit that explains a refusal while `serving` others, and says whether one does.
    pub(super) fn learn(&mut self, admission: Admission, serving: u32, throttle: Throttle, now: Instant) -> bool {
        let knew_rate = self.rate.learned().is_some();
        if self.rate.refused(admission.counted, serving, throttle.per_minute || admission.beyond_rate, now) {
            if !knew_rate && !throttle.per_minute {
                // The earlier refusals were worded alike, and were taken for the wrong limit.
                self.concurrency.forget();
            }
        } else if serving > 0 {
            self.concurrency.refused(serving, now);
        } else {
            return false;
        }
        self.paused_until = self.paused_until.max(now + throttle.pause);
        true
    }

    /// Takes back what the present run of refusals taught, since it was an outage.
    pub(super) fn retract(&mut self) {
        self.concurrency.retract();
        self.rate.forget_limit();
    }

    /// Forgets what was learned.
    pub(super) fn reset(&mut self) {
        self.concurrency.forget();
        self.rate.forget_limit();
        self.paused_until = Instant::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THROTTLE: Throttle = Throttle { per_minute: false, pause: Duration::ZERO };

    /// A limiter, with the load that its owner would keep.
    #[derive(Default)]
    struct Loaded(Limiter, Load);

    fn at(seconds: u64) -> Instant {
        Instant::from_millis(seconds * 1000)
    }

    impl Loaded {
        fn admit(&mut self, now: Instant) -> Admission {
            let admission = self.0.admit(self.1, true, now);
            self.1.children += 1;
            admission
        }

        /// Sends `burst` requests at a provider that serves `cap`.
        fn flood(&mut self, burst: usize, cap: usize, throttle: Throttle, now: Instant) {
            let admissions: Vec<_> = (0..burst).map(|_| self.admit(now)).collect();
            for admission in &admissions[cap..] {
                self.1.children -= 1;
                let serving = self.0.refused(*admission, self.1);
                assert!(self.0.learn(*admission, serving, throttle, now));
            }
        }

        fn fill(&mut self, now: Instant) -> u32 {
            while self.0.declared_allows(self.1, 0, now) && self.0.learned_allows(self.1, 0, now) {
                self.admit(now);
            }
            self.1.children
        }
    }

    #[test]
    fn one_burst_teaches_the_limit_and_quiet_regains_it_in_doubling_steps() {
        let mut loaded = Loaded::default();
        loaded.flood(20, 4, THROTTLE, at(1));
        assert_eq!([1, 3, 5, 7].map(|second| loaded.fill(at(second))), [4, 5, 7, 11]);
    }

    #[test]
    fn refusals_that_turn_out_to_be_an_outage_teach_no_limit() {
        let mut loaded = Loaded::default();
        loaded.flood(8, 1, THROTTLE, at(1));
        loaded.0.retract();
        assert_eq!(loaded.0.learned_limit(), None);
    }

    #[test]
    fn a_main_agent_keeps_one_slot_unless_it_is_the_only_one() {
        for (limit, children) in [(4, 3), (1, 1)] {
            let mut loaded = Loaded(Limiter::default(), Load { kept: 1, ..Load::default() });
            loaded.0.declared.at_once = Some(limit);
            assert_eq!(loaded.fill(at(1)), children);
        }
    }

    #[test]
    fn a_declared_rate_counts_the_main_agent_and_reopens_after_a_minute() {
        let mut loaded = Loaded::default();
        loaded.0.declared.per_minute = Some(3);
        loaded.0.count(at(1));
        assert_eq!([1, 60, 62].map(|second| loaded.fill(at(second))), [2, 2, 5]);
    }

    #[test]
    fn a_learned_rate_holds_when_requests_end_and_is_forgotten_when_a_trial_is_served() {
        let mut loaded = Loaded::default();
        loaded.flood(8, 5, Throttle { per_minute: true, ..THROTTLE }, at(1));
        loaded.1.children = 0;
        assert_eq!((loaded.fill(at(2)), loaded.0.learned_limit()), (0, None));
        let trial = loaded.admit(at(3));
        assert!(!loaded.0.learned_allows(loaded.1, 0, at(4)));
        loaded.0.served(trial);
        assert!(loaded.0.learned_allows(loaded.1, 100, at(4)));
    }
}
