//! The kinds of traffic. Each runs on three providers that the router is told nothing about.

use std::{ops::Range, time::Duration};

use crate::{
    chance::Spread,
    provider::{Provider, Trouble},
    work::Work,
};

const ALWAYS: Range<f64> = 0.0..f64::INFINITY;

/// Some work, on providers in some state.
#[derive(Clone, Debug)]
pub struct Kind {
    /// What sets it apart from others of its scale.
    pub name: &'static str,
    /// How long its children and their steps are.
    pub scale: Scale,
    pub(crate) work: Work,
    pub(crate) providers: [Provider; 3],
}

/// The two ways in which providers are troubled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ailment {
    /// They answer with errors, which any failover can act on.
    Failing,
    /// They are full, slow or silent.
    Lagging,
}

/// How long a fan-out is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// 24 children at once, each of 4 steps of a second.
    Short,
    /// 32 children, 16 at once, each of 5 to 50 steps that differ widely, on a prompt that grows.
    Long,
}

impl Scale {
    /// About how long a step takes.
    pub(crate) fn step(self) -> Duration {
        Duration::from_secs(if self == Self::Short { 1 } else { 10 })
    }

    fn healthy(self, name: &'static str) -> Kind {
        let (work, provider) = match self {
            Self::Short => short(),
            Self::Long => long(),
        };
        Kind { name, scale: self, work, providers: std::array::from_fn(|_| provider.clone()) }
    }
}

fn short() -> (Work, Provider) {
    let work = Work {
        children: 24,
        at_once: 24,
        steps: 4..=4,
        shared_prompt: 8000,
        growth: 50..=50,
        answer: 70.0,
        answer_spread: Spread::None,
        difficulty: Spread::None,
        tools: 0.03,
        tools_spread: Spread::None,
    };
    let provider = Provider {
        first_token: 0.3,
        noise: Spread::LogNormal(0.1),
        written_per_second: 100.0,
        read_per_second: 20_000.0,
        round_trip: Duration::from_millis(30),
        troubles: Vec::new(),
    };
    (work, provider)
}

fn long() -> (Work, Provider) {
    let work = Work {
        children: 32,
        at_once: 16,
        steps: 5..=50,
        shared_prompt: 12_000,
        growth: 200..=4000,
        answer: 250.0,
        answer_spread: Spread::LogNormal(0.9),
        difficulty: Spread::LogNormal(0.45),
        tools: 0.5,
        tools_spread: Spread::LogNormal(1.0),
    };
    let provider = Provider {
        first_token: 2.5,
        noise: Spread::LogNormal(0.3),
        written_per_second: 60.0,
        read_per_second: 4000.0,
        round_trip: Duration::from_millis(300),
        troubles: Vec::new(),
    };
    (work, provider)
}

impl Kind {
    /// What is wrong with its providers.
    pub fn ailment(&self) -> Option<Ailment> {
        let (_, trouble) = self.providers.iter().find_map(|provider| provider.troubles.first())?;
        Some(match trouble {
            Trouble::Down | Trouble::Throttling | Trouble::PlanSpent | Trouble::Says(..) | Trouble::Cuts(_) => {
                Ailment::Failing
            }
            Trouble::Cap(_)
            | Trouble::PerMinute(..)
            | Trouble::Slow(_)
            | Trouble::Tail(..)
            | Trouble::Hangs(_)
            | Trouble::Freezes(_)
            | Trouble::Loops(_) => Ailment::Lagging,
        })
    }

    /// The same work on the same providers, without their troubles.
    pub(crate) fn untroubled(&self) -> Self {
        self.clone().tuned(|_, provider| provider.troubles.clear())
    }

    fn tuned(mut self, change: impl Fn(usize, &mut Provider)) -> Self {
        self.providers.iter_mut().enumerate().for_each(|(index, provider)| change(index, provider));
        self
    }

    fn difficulty(mut self, difficulty: Spread) -> Self {
        self.work.difficulty = difficulty;
        self
    }

    fn shared_prompt(mut self, tokens: u32) -> Self {
        self.work.shared_prompt = tokens;
        self
    }

    /// With the first provider in trouble.
    fn one(mut self, seconds: Range<f64>, trouble: Trouble) -> Self {
        self.providers[0].troubles.push((seconds, trouble));
        self
    }

    fn each(self, seconds: Range<f64>, troubles: [Trouble; 3]) -> Self {
        self.tuned(|index, provider| provider.troubles.push((seconds.clone(), troubles[index])))
    }
}

/// Every kind, the healthy first.
pub fn kinds() -> Vec<Kind> {
    use Trouble::{Cap, Cuts, Down, Freezes, Hangs, Loops, PerMinute, PlanSpent, Says, Slow, Tail, Throttling};
    let short = |name| Scale::Short.healthy(name);
    let long = |name| Scale::Long.healthy(name);
    let uneven = |_, it: &mut Provider| (it.first_token, it.noise) = (1.0, Spread::LogNormal(0.6));
    vec![
        short("steady"),
        short("uneven first tokens").tuned(uneven),
        short("uneven, with little to cache").tuned(uneven).shared_prompt(500),
        long("steady"),
        long("thinkers, up to 90 s").difficulty(Spread::LogNormal(0.7)).tuned(|_, it| it.first_token = 15.0),
        long("heavy tails, up to 90 s").difficulty(Spread::Pareto(1.5)),
        long("unlike models").tuned(|index, it| {
            (it.first_token, it.written_per_second) = [(1.5, 40.0), (2.5, 60.0), (8.0, 120.0)][index];
        }),
        long("one thinks 20 times as long").tuned(|index, it| it.first_token *= if index == 0 { 20.0 } else { 1.0 }),
        short("one is down").one(ALWAYS, Down),
        short("one cuts half its streams").one(ALWAYS, Cuts(0.5)),
        short("caps of 2, 4 and 10").each(ALWAYS, [2, 4, 10].map(Cap)),
        short("one is 6 times slower").one(ALWAYS, Slow(6.0)),
        short("1 in 20 waits 20 s").each(ALWAYS, [Tail(0.05, 20.0); 3]),
        short("one hangs").one(ALWAYS, Hangs(1.0)),
        short("all refuse for about 20 s").each(0.0..20.0, [Throttling; 3]),
        short("one refuses in unknown words").one(ALWAYS, Says("INVALID_REQUEST", "400 Nothing here covers that call")),
        short("a throttle that reads like a spent plan").each(1.0..2.5, [Says("QUOTA", "429 Quota exceeded"); 3]),
        short("one starts to hang").one(1.5..f64::INFINITY, Hangs(1.0)),
        long("one is down for about 5 min").one(60.0..360.0, Down),
        long("one plan runs out").one(120.0..f64::INFINITY, PlanSpent),
        long("one cuts a third of its streams").one(ALWAYS, Cuts(0.33)),
        long("caps of 2, 3 and 5").each(ALWAYS, [2, 3, 5].map(Cap)),
        long("caps that change")
            .each(0.0..200.0, [8, 4, 2].map(Cap))
            .each(200.0..500.0, [1, 2, 3].map(Cap))
            .each(500.0..f64::INFINITY, [3, 10, 6].map(Cap)),
        long("10, 20 and 30 requests a minute")
            .each(ALWAYS, [10, 20, 30].map(|most| PerMinute(most, "429 Too many requests"))),
        long("the same, and they say so")
            .each(ALWAYS, [10, 20, 30].map(|most| PerMinute(most, "429 Too many requests per minute"))),
        long("one turns 6 times slower").one(60.0..f64::INFINITY, Slow(6.0)),
        long("1 in 20 waits 2 min").each(ALWAYS, [Tail(0.05, 120.0); 3]),
        long("1 in 20 hangs").each(ALWAYS, [Hangs(0.05); 3]),
        long("one starts to hang").one(60.0..f64::INFINITY, Hangs(1.0)),
        long("1 in 50 freezes half-way").each(ALWAYS, [Freezes(0.02); 3]),
        long("one loops on a third of its steps").one(ALWAYS, Loops(0.33)),
        long("a login expires").one(120.0..f64::INFINITY, Says("AUTH", "401 This token is no longer valid")),
        long("all refuse for about 45 s").each(200.0..245.0, [Throttling; 3]),
    ]
}
