//! What a step takes on one route: money, or a part of each window of its provider's plan.

use std::time::Duration;

use crate::{
    capacity::{Capacity, RouteId},
    prices::Price,
    quota::{Rates, Usage, Window},
    time::{DAY, Instant},
};

/// Stands in for a missing price. It is dearer than any real one, so that such a route comes last.
const UNKNOWN_PRICE: Price = Price { input: 1e3, output: 5e3, cache_read: 1e2, cache_write: 1e3 };

#[derive(Debug)]
pub(super) struct Terms {
    pub(super) route: RouteId,
    pub(super) rates: Rates,
    pub(super) windows: Vec<Window>,
}

impl Terms {
    /// For steps like the `usual` one.
    pub(super) fn new(capacity: &Capacity, route: RouteId, usual: Usage, now: Instant) -> Self {
        Self { route, rates: rates(capacity, route, usual, now), windows: capacity.windows(route, now) }
    }

    /// Each window, and what a step takes from it.
    pub(super) fn draws(&self, step: Usage) -> impl Iterator<Item = (&Window, f64)> {
        let amount = self.rates.amount(step);
        self.windows.iter().map(move |window| (window, amount.of(window.unit)))
    }

    /// Each window that such steps draw on, and how many of them it has left.
    pub(super) fn steps_left(&self, step: Usage) -> impl Iterator<Item = (&Window, f64)> {
        self.draws(step).filter(|(_, draw)| *draw > 0.0).map(|(window, draw)| (window, window.left / draw))
    }

    /// The steps an hour that it must serve to lose nothing at the reset of its tightest window.
    pub(super) fn expiring(&self, step: Usage, now: Instant) -> f64 {
        let an_hour = |(window, steps): (&Window, f64)| {
            let lasts = window.resets_at.filter(|_| !window.sliding).map_or(length(window), |reset| reset - now);
            steps / (lasts.as_secs_f64() / 3600.0).max(0.01)
        };
        self.steps_left(step).map(an_hour).reduce(f64::min).unwrap_or(0.0)
    }

    /// The pace that its longest window shows. Unlike the work that was seen here, that outlasts a restart.
    pub(super) fn steps_a_day(&self, step: Usage, now: Instant) -> Option<f64> {
        let (window, draw) = self.draws(step).filter(|(_, draw)| *draw > 0.0).max_by_key(|(it, _)| it.length)?;
        let open_for = window.length?.saturating_sub(window.resets_at? - now);
        Some(window.used / draw / open_for.max(DAY).div_duration_f64(DAY))
    }
}

pub(super) fn rates(capacity: &Capacity, route: RouteId, usual: Usage, at: Instant) -> Rates {
    capacity.rates(capacity.route_name(route), usual.prompt(), at)
}

pub(super) fn money(rates: Rates, step: Usage) -> f64 {
    rates.cost(step).unwrap_or_else(|| UNKNOWN_PRICE.of(step))
}

/// What a step costs on the cheapest `metered` route. Where there is none, every step counts alike.
pub(super) fn replacement(metered: Option<Rates>, step: Usage) -> f64 {
    metered.map_or(1.0, |rates| money(rates, step).max(1e-12))
}

pub(super) fn length(window: &Window) -> Duration {
    window.length.unwrap_or(DAY)
}
