//! The rules that products use today. Each sees the providers' true counts at no cost, and so is never refused.
//!
//! All try the plans first, and differ in their order. Every setting is tried, and the best is reported.

use super::{
    account::{Account, Window},
    market::{HOUR, Time},
    real,
    world::{Request, Router, World, requests_a_week},
};

/// A way of ordering plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// Each in turn.
    RoundRobin,
    /// A fixed order.
    Priority,
    /// The one that resets first.
    EarliestReset,
    /// The one with the most left for each hour until it resets.
    MostLeftPerHour,
}

/// The window by which a plan is judged.
#[derive(Clone, Copy, Debug)]
enum Judged {
    Shortest,
    Longest,
    /// The one that ranks it last.
    Tightest,
}

/// When a running child looks for another route.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Review {
    WhenSpent,
    WhileMetered,
    EachStep,
}

#[derive(Clone, Debug)]
pub(super) struct Setting {
    baseline: Baseline,
    /// For each route: its place under `Priority`, and otherwise the scale of its windows.
    weights: Vec<f64>,
    judged: Judged,
    review: Review,
    /// A plan of which a window is used beyond this share comes after the others,
    hot: f64,
    /// or even after the metered key, so that its own children can finish on it.
    shuns_hot: bool,
    turn: usize,
}

impl Baseline {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::RoundRobin, Self::Priority, Self::EarliestReset, Self::MostLeftPerHour];

    /// As it is shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::RoundRobin => "round-robin",
            Self::Priority => "priority",
            Self::EarliestReset => "earliest reset",
            Self::MostLeftPerHour => "most left per hour",
        }
    }

    pub(super) fn settings(self, world: &World) -> Vec<Setting> {
        let vendors = world.mix.vendors;
        let plans = vendors.iter().filter(|vendor| !vendor.is_metered()).count();
        let shares = vec![1.0; plans];
        let requests = vendors.iter().map(|vendor| requests_a_week(*vendor, world.mix.hours_east)).collect();
        let all = [Judged::Shortest, Judged::Longest, Judged::Tightest];
        let (weights, judged) = match self {
            Self::RoundRobin => (vec![shares], &all[..1]),
            Self::Priority => (orders(plans), &all[..1]),
            Self::EarliestReset => (vec![shares], &all[..2]),
            Self::MostLeftPerHour => (vec![shares, requests], &all[..]),
        };
        let heat = [0.95, 0.85, 0.7, 0.5].into_iter().flat_map(|hot| [(hot, false), (hot, true)]).chain([(1.0, false)]);
        let mut settings = Vec::new();
        for (weights, &judged) in weights.iter().flat_map(|weights| judged.iter().map(move |it| (weights, it))) {
            for review in [Review::WhenSpent, Review::WhileMetered, Review::EachStep] {
                settings.extend(heat.clone().map(|(hot, shuns_hot)| Setting {
                    baseline: self,
                    weights: weights.clone(),
                    judged,
                    review,
                    hot,
                    shuns_hot,
                    turn: 0,
                }));
            }
        }
        settings
    }
}

/// Every way of giving `count` plans a place each.
fn orders(count: usize) -> Vec<Vec<f64>> {
    let Some(last) = count.checked_sub(1) else { return vec![Vec::new()] };
    let with_last = |order: Vec<f64>| (0..count).map(move |at| [&order[..at], &[real(last)], &order[at..]].concat());
    orders(last).into_iter().flat_map(with_last).collect()
}

impl Setting {
    /// The least comes first.
    fn rank(&self, route: usize, accounts: &[Account], now: Time) -> (u8, f64) {
        let windows = &accounts[route].windows;
        let [Some(shortest), Some(longest)] = [windows.first(), windows.last()] else { return (2, 0.0) };
        let hours = |window: &Window| {
            real(window.resets_at.map_or(window.renewal.length(), |reset| reset - now).max(60)) / real(HOUR)
        };
        let score = |window: &Window| match self.baseline {
            Baseline::RoundRobin => real((route + accounts.len() - self.turn) % accounts.len()),
            Baseline::Priority => self.weights[route],
            Baseline::EarliestReset => hours(window),
            Baseline::MostLeftPerHour => -(1.0 - window.share_used()) * self.weights[route] / hours(window),
        };
        let score = match self.judged {
            Judged::Shortest => score(shortest),
            Judged::Longest => score(longest),
            Judged::Tightest => windows.iter().map(score).fold(f64::MIN, f64::max),
        };
        let is_hot = shortest.share_used() > self.hot;
        (if is_hot { 1 + 2 * u8::from(self.shuns_hot) } else { 0 }, score)
    }
}

impl Router for Setting {
    fn route(&mut self, request: Request<'_>, accounts: &[Account]) -> Option<usize> {
        let has_room = |route: &usize| accounts[*route].spent_until().is_none();
        let stays = |home: &usize| match self.review {
            Review::WhenSpent => true,
            Review::WhileMetered => !accounts[*home].vendor.is_metered(),
            Review::EachStep => false,
        };
        if let Some(home) = request.home.filter(has_room).filter(stays) {
            return Some(home);
        }
        let ranked =
            (0..accounts.len()).filter(has_room).map(|route| (self.rank(route, accounts, request.step.at), route));
        let (_, route) = ranked.reduce(|best, other| if other.0 < best.0 { other } else { best })?;
        if !accounts[route].vendor.is_metered() {
            self.turn = (route + 1) % accounts.len();
        }
        Some(route)
    }
}
