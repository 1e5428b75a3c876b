//! Four weeks of one user's subagents. Their requests come at fixed times, whoever routes them.

use fastrand::Rng;

use super::{
    market::{DAY, HOUR, MONTH, Time, Tokens},
    real, whole,
};
use crate::chance::Spread;

/// The system prompt and tools, which siblings keep cached on every route.
const SHARED_TOKENS: u32 = 8000;
const MOST_TOKENS: u32 = 200_000;
const MOST_STEPS: u64 = 150;

/// How much work there is, beside what the plans could serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Load {
    /// Two thirds of it, on most working days.
    Light,
    /// Twice as much, on every working day and a little at weekends.
    Heavy,
    /// A fifth more, in a few large sittings at any hour of any day.
    Bursty,
}

#[derive(Clone, Debug)]
pub(super) struct Child {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) at: Time,
    pub(super) prompt: u32,
    /// The part of the prompt that the route of the previous step has cached.
    known: u32,
    output: u32,
}

impl Step {
    pub(super) fn tokens(&self, is_warm: bool) -> Tokens {
        let cached = if is_warm { self.known } else { SHARED_TOKENS };
        Tokens { uncached: self.prompt - cached, cached, output: self.output }
    }
}

impl Load {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Light, Self::Heavy, Self::Bursty];

    pub(super) fn factor(self) -> f64 {
        match self {
            Self::Light => 0.67,
            Self::Heavy => 2.0,
            Self::Bursty => 1.2,
        }
    }

    /// The user's sittings, each as its start, its length and its share of the work.
    fn sittings(self, rng: &mut Rng) -> Vec<(Time, Time, f64)> {
        let mut sittings = Vec::new();
        for day in (0..MONTH).step_by(usize::try_from(DAY).expect("a day is short")) {
            let is_weekday = day / DAY % 7 < 5;
            let (chance, hours, sigma): (_, &[_], _) = match self {
                Self::Light => (if is_weekday { 0.6 } else { 0.1 }, &[8..11, 13..16, 19..21], 0.6),
                Self::Heavy => (if is_weekday { 0.85 } else { 0.25 }, &[8..11, 13..16, 19..21], 0.5),
                Self::Bursty => (0.22, &[0..10, 10..19], 0.9),
            };
            for hours in hours {
                let (start, length) = (rng.u64(hours.start * HOUR..hours.end * HOUR), rng.u64(HOUR..3 * HOUR));
                let share = Spread::LogNormal(sigma).draw(rng);
                sittings.extend((rng.f64() < chance).then_some((day + start, length, share)));
            }
        }
        sittings
    }

    /// Children that make about so many `requests` in all, in fan-outs.
    pub(super) fn children(self, requests: f64, rng: &mut Rng) -> Vec<Child> {
        let sittings = self.sittings(rng);
        let shares: f64 = sittings.iter().map(|(.., share)| share).sum();
        let mut children = Vec::new();
        let mut owed = 0.0;
        for (start, length, share) in sittings {
            owed += requests * share / shares;
            while owed > 0.0 {
                let at = start + rng.u64(..length);
                for _ in 0..rng.u8(1..=if self == Self::Bursty { 12 } else { 5 }) {
                    let child = Child::new(at + rng.u64(..10), rng);
                    owed -= real(child.steps.len());
                    children.push(child);
                }
            }
        }
        children.retain(|child| child.steps.last().is_some_and(|last| last.at < MONTH));
        children
    }
}

impl Child {
    pub(super) fn new(start: Time, rng: &mut Rng) -> Self {
        let around = |median: f64, sigma, rng: &mut Rng| whole(median * Spread::LogNormal(sigma).draw(rng)).max(1);
        let tokens = |median, sigma, rng: &mut Rng| u32::try_from(around(median, sigma, rng).min(30_000)).unwrap_or(0);
        let count = around(25.0, 0.7, rng).min(MOST_STEPS);
        // Some children read much and others little.
        let appetite = Spread::LogNormal(0.4).draw(rng);
        let (mut at, mut known) = (start, SHARED_TOKENS);
        let step = |_| {
            let prompt = known + tokens(1000.0 * appetite, 0.9, rng);
            let step = Step { at, prompt, known, output: tokens(350.0, 0.8, rng) };
            (at, known) = (at + 1 + around(12.0, 0.5, rng), prompt + step.output);
            step
        };
        Self { steps: (0..count).map(step).take_while(|step| step.prompt <= MOST_TOKENS).collect() }
    }
}
