//! How long a request takes on a route, and how sure that is.
//!
//! A request is a wait for the first token and then a pace per token; keeping the two apart stops a
//! route from looking slow because it drew the long answers. Both are roughly log-normal, so the
//! estimate is a moving mean of logarithms with its standard error.

use std::time::Duration;

use crate::time::{Instant, seconds};

/// About how many recent requests the estimate follows.
const MEMORY: f64 = 12.0;
/// The spread of logarithms that is assumed until there are enough samples to show it.
const PRIOR_SPREAD: f64 = 0.3;
/// Standard errors on each side of a [`Range`].
const DOUBT: f64 = 2.0;
/// The fixed cost of streaming any answer, in tokens.
const OVERHEAD_TOKENS: f64 = 20.0;
const SHORTEST_STALENESS: Duration = Duration::from_mins(1);

/// A moving mean and variance of logarithms.
#[derive(Clone, Copy, Debug, Default)]
struct LogMean {
    count: f64,
    mean: f64,
    variance: f64,
    /// The geometric mean and its bounds, kept ready because they are read far more often than they change.
    range: Option<Range>,
}

/// An estimate in seconds, with the least and the most that the evidence allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub(crate) least: f64,
    pub(crate) likely: f64,
    pub(crate) most: f64,
}

impl LogMean {
    fn add(&mut self, sample: f64) {
        self.count = (self.count + 1.0).min(MEMORY);
        let weight = self.count.recip();
        let error = sample.max(1e-6).ln() - self.mean;
        self.mean += weight * error;
        self.variance = (1.0 - weight) * (self.variance + weight * error * error);
        let variance = (self.count * self.variance + PRIOR_SPREAD.powi(2)) / self.count;
        let doubt = DOUBT * (variance / self.count).sqrt();
        let [least, likely, most] = [-doubt, 0.0, doubt].map(|shift| (self.mean + shift).exp());
        self.range = Some(Range { least, likely, most });
    }
}

#[derive(Debug, Default)]
pub(super) struct Speed {
    first_token: LogMean,
    per_token: LogMean,
    /// The moving share of requests that fail.
    failing: f64,
    updated: Instant,
}

impl Speed {
    /// The likely seconds to the first token.
    pub(super) fn first_token(&self) -> Option<f64> {
        self.first_token.range.map(|range| range.likely)
    }

    /// The time for an answer of `tokens`, if anything is known.
    pub(super) fn service(&self, tokens: f64) -> Option<Range> {
        let first = self.first_token.range?;
        let pace = self.per_token.range.unwrap_or(Range { least: 0.0, likely: 0.0, most: f64::INFINITY });
        let total = |first: f64, pace: f64| first + pace * (tokens + OVERHEAD_TOKENS);
        Some(Range {
            least: total(first.least, pace.least),
            likely: total(first.likely, pace.likely),
            most: total(first.most, pace.most),
        })
    }

    /// What failures multiply the cost by. They count as slow, so that a route that fails fast attracts nothing.
    pub(super) fn handicap(&self) -> f64 {
        1.0 + 4.0 * self.failing
    }

    /// Whether so long has passed, for a route of this speed, that it deserves another look.
    pub(super) fn is_stale(&self, tokens: f64, now: Instant) -> bool {
        let age = now - self.updated;
        age > SHORTEST_STALENESS && self.service(tokens).is_none_or(|range| age > seconds(10.0 * range.likely))
    }

    /// Lets the next samples outweigh those so far.
    pub(super) fn fade(&mut self) {
        for mean in [&mut self.first_token, &mut self.per_token] {
            mean.count = mean.count.min(1.0);
        }
        self.failing /= 2.0;
    }

    pub(super) fn progressed(&mut self, after: Duration, now: Instant) {
        self.first_token.add(after.as_secs_f64());
        self.updated = now;
    }

    /// Notes a request given up `after` that long without progress. All that is known is that it needed longer.
    pub(super) fn abandoned(&mut self, after: Duration, now: Instant) {
        self.progressed(after * 2, now);
    }

    pub(super) fn answered(&mut self, streaming: Duration, tokens: f64, now: Instant) {
        self.per_token.add(streaming.as_secs_f64().max(0.001) / (tokens + OVERHEAD_TOKENS));
        self.ended(0.0, now);
    }

    pub(super) fn failed(&mut self, now: Instant) {
        self.ended(1.0, now);
    }

    fn ended(&mut self, failure: f64, now: Instant) {
        self.failing += (failure - self.failing) / MEMORY;
        self.updated = now;
    }
}
