//! How many requests a provider takes at once, and how often.

mod learned;
mod rate;

use std::time::Duration;

use self::{learned::Learned, rate::Rate};
use crate::{config::ProviderLimits, time::Instant};

/// Which limits a request keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heed {
    /// None; it is only counted.
    Nothing,
    /// Those that the owner wrote down.
    Declared,
    /// The learned ones too.
    All,
}

#[derive(Debug, Default)]
pub(crate) struct Gate {
    pub(crate) declared: ProviderLimits,
    learned: Learned,
    rate: Rate,
    children: u32,
    mains: u32,
    /// Main agents whose model is at this provider.
    pub(crate) main_sessions: u32,
    refusals: u32,
    /// Set by `Retry-After`.
    paused_until: Instant,
    /// When a slot last changed hands.
    turned_over: Instant,
}

/// The gate as a request found it, for reading its refusal later.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pass {
    others: u32,
    refusals: u32,
}

impl Gate {
    pub(crate) fn in_flight(&self) -> u32 {
        self.children + self.mains
    }

    /// The lower of the declared limit and the learned one.
    pub(crate) fn limit(&self) -> Option<u32> {
        [self.declared.max_concurrent, self.learned.limit()].into_iter().flatten().min()
    }

    /// Whether it is the provider, and not the owner, that holds requests back.
    pub(crate) fn is_learned(&self) -> bool {
        self.limit() != self.declared.max_concurrent
    }

    /// Slots that children may still take under `limit`. One is kept for a main agent, unless it is the only one.
    fn spare(&self, limit: u32) -> usize {
        let kept = u32::from(self.main_sessions > 0 && limit > 1);
        limit.saturating_sub(self.children + self.mains.max(kept)) as usize
    }

    /// When the rate allows a request with `ahead` others to go first.
    fn rate_allows(&self, ahead: usize) -> Option<Instant> {
        self.rate.free_at(self.declared.per_minute?, ahead)
    }

    /// Whether a request may go now, after `ahead` others have.
    pub(crate) fn has_room(&self, heed: Heed, ahead: usize, now: Instant) -> bool {
        let declared = || {
            self.declared.max_concurrent.is_none_or(|limit| self.spare(limit) > ahead)
                && self.rate_allows(ahead).is_none_or(|at| at <= now)
        };
        let learned = || {
            let raise = u32::from(self.learned.raise_at().is_some_and(|at| at <= now));
            self.paused_until <= now
                && self.learned.limit().is_none_or(|limit| self.spare(limit.saturating_add(raise)) > ahead)
        };
        match heed {
            Heed::Nothing => true,
            Heed::Declared => declared(),
            Heed::All => declared() && learned(),
        }
    }

    /// The next time at which room may appear without any request ending.
    pub(crate) fn opens_at(&self, now: Instant) -> Option<Instant> {
        let times = [self.rate_allows(0), Some(self.paused_until), self.learned.raise_at()];
        times.into_iter().flatten().filter(|at| *at > now).min()
    }

    /// The seconds that a request with no room is likely to wait behind `ahead` others, if each takes `service`.
    pub(crate) fn expected_wait(&self, ahead: usize, service: f64, now: Instant) -> f64 {
        let for_slot = self.limit().map_or(0.0, |limit| {
            let turns = crate::real((ahead + 1).saturating_sub(self.spare(limit)));
            // A gate that has not moved for longer than requests should take is slower than was thought.
            turns * service.max((now - self.turned_over).as_secs_f64()) / f64::from(limit)
        });
        let for_time = self.rate_allows(ahead).unwrap_or(now).max(self.paused_until) - now;
        for_slot.max(for_time.as_secs_f64())
    }

    pub(crate) fn enter(&mut self, heed: Heed, now: Instant) -> Pass {
        if heed == Heed::All && self.learned.limit().is_some_and(|limit| self.spare(limit) == 0) {
            self.learned.raise(now);
        }
        let pass = Pass { others: self.in_flight(), refusals: self.refusals };
        self.children += 1;
        self.count(now);
        pass
    }

    pub(crate) fn leave(&mut self) {
        self.children -= 1;
    }

    pub(crate) fn main_enters(&mut self, now: Instant) {
        self.mains += 1;
        self.count(now);
    }

    pub(crate) fn main_leaves(&mut self) {
        self.mains = self.mains.saturating_sub(1);
    }

    fn count(&mut self, now: Instant) {
        self.turned_over = now;
        if self.declared.per_minute.is_some() {
            self.rate.count(now);
        }
    }

    /// Learns from the refusal of a request that has left, while others were being served.
    pub(crate) fn refused(&mut self, pass: Pass, pause: Duration, now: Instant) {
        // Some that filled the provider may have ended while the refusal was on its way.
        let when_sent = pass.others.saturating_sub(self.refusals.wrapping_sub(pass.refusals));
        self.refusals = self.refusals.wrapping_add(1);
        self.learned.refused(self.in_flight().max(when_sent), now);
        self.paused_until = self.paused_until.max(now + pause);
    }

    pub(crate) fn served(&mut self, sent: Instant) {
        self.learned.served(sent);
    }

    /// Notes that the provider refuses even a lone request.
    pub(crate) fn refuses_all(&mut self) {
        self.learned.retract();
    }

    /// Forgets what was learned.
    pub(crate) fn reset(&mut self) {
        self.learned = Learned::default();
        self.paused_until = Instant::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> Instant {
        Instant::from_millis(seconds * 1000)
    }

    /// Sends `burst` requests at a provider that serves `cap`.
    fn flood(gate: &mut Gate, burst: usize, cap: usize, now: Instant) {
        let passes: Vec<_> = (0..burst).map(|_| gate.enter(Heed::All, now)).collect();
        for pass in &passes[cap..] {
            gate.leave();
            gate.refused(*pass, Duration::ZERO, now);
        }
    }

    fn fill(gate: &mut Gate, now: Instant) -> u32 {
        while gate.has_room(Heed::All, 0, now) {
            gate.enter(Heed::All, now);
        }
        gate.in_flight()
    }

    #[test]
    fn one_burst_teaches_the_limit_and_quiet_regains_it_in_doubling_steps() {
        let mut gate = Gate::default();
        flood(&mut gate, 20, 4, at(1));
        assert_eq!([1, 3, 5, 7].map(|second| fill(&mut gate, at(second))), [4, 5, 7, 11]);
    }

    #[test]
    fn refusals_that_turn_out_to_be_an_outage_teach_no_limit() {
        let mut gate = Gate::default();
        flood(&mut gate, 8, 1, at(1));
        gate.refuses_all();
        assert_eq!(gate.limit(), None);
    }

    #[test]
    fn a_main_agent_keeps_one_slot_unless_it_is_the_only_one() {
        for (limit, children) in [(4, 3), (1, 1)] {
            let declared = ProviderLimits { max_concurrent: Some(limit), ..ProviderLimits::default() };
            assert_eq!(fill(&mut Gate { declared, main_sessions: 1, ..Gate::default() }, at(1)), children);
        }
    }

    #[test]
    fn the_rate_counts_the_main_agent_and_reopens_after_a_minute() {
        let mut gate =
            Gate { declared: ProviderLimits { per_minute: Some(3), ..ProviderLimits::default() }, ..Gate::default() };
        gate.main_enters(at(1));
        assert_eq!([1, 60, 62].map(|second| fill(&mut gate, at(second))), [3, 3, 6]);
    }
}
