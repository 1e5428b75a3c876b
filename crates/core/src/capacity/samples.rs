//! How late a first token can be and still be usual.
//!
//! A bound is the upper prediction bound of recent first-token times, taken as log-normal:
//! `exp(mean + t·spread)`, with `t` widened for few samples. It is also kept above the slow end of what was
//! really seen, which covers tails that are not log-normal.
//!
//! No bound can tell a stall from a step that is simply hard; only trying again can. A step that is as slow
//! the second time was cut in vain, and from then on steps are given longer than that one needed.

use std::{collections::VecDeque, time::Duration};

use crate::{prompt::Size, real, time::seconds};

const WINDOW: usize = 96;
const ENOUGH: usize = 5;
const SAMPLES_PER_UNANSWERED: u32 = 3;
/// Seconds added to each time before its logarithm is taken, so that 5 ms against 100 ms is no wide spread.
const JITTER: f64 = 0.1;
/// With too few samples for a bound, a request is given this many times the slowest of them.
const SLOWEST_MARGIN: f64 = 4.0;
const HARDEST_MARGIN: f64 = 3.0;
/// A pessimistic rate at which providers read tokens that they have not cached.
const SLOW_READING_PER_SECOND: f64 = 1500.0;

/// How rarely a healthy request may pass a bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rarity {
    /// Spreads above the mean, given many samples.
    pub(crate) spreads: f64,
    /// The least spread that is believed.
    pub(crate) least_spread: f64,
    /// The least multiple of the second slowest sample.
    pub(crate) tail_margin: f64,
}

/// Recent first-token times.
#[derive(Debug, Default)]
pub(crate) struct Samples(VecDeque<(Size, f64)>);

impl Samples {
    pub(crate) fn add(&mut self, size: Size, first_token: Duration) {
        if self.0.len() == WINDOW {
            self.0.pop_front();
        }
        self.0.push_back((size, first_token.as_secs_f64()));
    }

    /// The latest so many, oldest first, each as its tokens, its uncached tokens and its milliseconds.
    pub(super) fn latest(&self, count: usize) -> Vec<[u64; 3]> {
        let latest = self.0.iter().skip(self.0.len().saturating_sub(count));
        latest.map(|(size, time)| [size.tokens, size.uncached, time * 1000.0].map(crate::whole)).collect()
    }

    pub(crate) fn count(&self) -> u32 {
        self.0.len().try_into().unwrap_or(u32::MAX)
    }

    /// From the samples of about this size or larger, or if that is less, from all and the time to read the excess.
    pub(crate) fn bound(&self, size: Size, rarity: Rarity) -> Option<Duration> {
        let scaled = |(sample, time): &(Size, f64)| {
            size.is_within_reach_of(*sample).then(|| time * (size.tokens / sample.tokens).max(1.0))
        };
        let all = self.0.iter().map(|sample| scaled(sample).unwrap_or(sample.1));
        let of_all = bound(all.collect(), rarity)?;
        let by_all = of_all + self.excess(size);
        let alike: Vec<_> = self.0.iter().filter_map(scaled).collect();
        let by_alike = if alike.len() == self.0.len() { Some(of_all) } else { bound(alike, rarity) };
        Some(seconds(by_alike.map_or(by_all, |by_alike| by_alike.min(by_all))))
    }

    /// Whether it can stand for requests of which so many are `unanswered`. The quickest answer first, and mislead.
    pub(crate) fn is_representative(&self, unanswered: u32) -> bool {
        self.0.len() == WINDOW || self.count() >= SAMPLES_PER_UNANSWERED * unanswered
    }

    /// What even one sample shows that a request of `size` may need.
    pub(crate) fn rough_bound(&self, size: Size) -> Duration {
        seconds(SLOWEST_MARGIN * self.times().fold(0.0, f64::max) + self.excess(size))
    }

    fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(_, time)| *time)
    }

    /// The seconds for reading what a request of `size` has more than the smallest sample.
    fn excess(&self, size: Size) -> f64 {
        let more = |sample: &Size| (size.uncached - sample.uncached).max(size.tokens - sample.tokens);
        self.0.iter().map(|(sample, _)| more(sample)).fold(0.0, f64::max) / SLOW_READING_PER_SECOND
    }
}

/// What all routes at one effort have shown.
#[derive(Debug, Default)]
pub(crate) struct Peers {
    pub(crate) samples: Samples,
    /// The time that the hardest step cut in vain needed. Each cut that pays halves it.
    hardest: Duration,
}

impl Peers {
    /// Notes a first token, of a step that may have been cut after waiting so long before.
    pub(crate) fn add(&mut self, size: Size, first_token: Duration, cut_after: Option<Duration>) {
        self.samples.add(size, first_token);
        if let Some(cut_after) = cut_after {
            let thinking = first_token.saturating_sub(seconds(size.uncached / SLOW_READING_PER_SECOND));
            self.hardest = if thinking < cut_after / 2 { self.hardest / 2 } else { self.hardest.max(first_token) };
        }
    }

    /// The time that any step is given, in case it is a hard one.
    pub(crate) fn allowance(&self) -> Duration {
        self.hardest.mul_f64(HARDEST_MARGIN)
    }
}

fn bound(mut times: Vec<f64>, rarity: Rarity) -> Option<f64> {
    if times.len() < ENOUGH {
        return None;
    }
    let count = real(times.len());
    let logarithms: Vec<_> = times.iter().map(|time| (time + JITTER).ln()).collect();
    let mean = logarithms.iter().sum::<f64>() / count;
    let variance = logarithms.iter().map(|logarithm| (logarithm - mean).powi(2)).sum::<f64>() / (count - 1.0);
    // The first terms of Student's t, which is wider than the normal distribution when samples are few.
    let spreads = rarity.spreads * (1.0 + (rarity.spreads.powi(2) + 1.0) / (4.0 * (count - 1.0)));
    let predicted = (mean + spreads * variance.sqrt().max(rarity.least_spread)).exp() - JITTER;
    let (_, second_slowest, _) = times.select_nth_unstable_by(1, |a, b| b.total_cmp(a));
    Some(predicted.max(rarity.tail_margin * *second_slowest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Size = Size { tokens: 5000.0, uncached: 500.0 };
    const RARE: Rarity = Rarity { spreads: 3.5, least_spread: 0.25, tail_margin: 1.5 };

    fn samples(times: impl IntoIterator<Item = f64>) -> Samples {
        let mut samples = Samples::default();
        for time in times {
            samples.add(SMALL, seconds(time));
        }
        samples
    }

    #[test]
    fn a_step_cut_in_vain_lengthens_the_allowance_until_cutting_pays_again() {
        let mut peers = Peers::default();
        peers.add(SMALL, seconds(30.0), Some(seconds(3.0)));
        assert_eq!(peers.allowance(), seconds(90.0));
        peers.add(SMALL, seconds(1.0), Some(seconds(90.0)));
        assert_eq!(peers.allowance(), seconds(45.0));
    }

    #[test]
    fn there_is_no_bound_without_evidence() {
        assert_eq!([4, 5].map(|count| samples(vec![0.1; count]).bound(SMALL, RARE).is_some()), [false, true]);
    }

    #[test]
    fn a_much_larger_prompt_is_given_time_to_be_read() {
        let large = Size { tokens: 150_000.0, uncached: 150_000.0 };
        assert!(samples([0.5; 50]).bound(large, RARE).unwrap() > seconds(60.0));
    }

    #[test]
    fn a_cold_prompt_among_warm_samples_is_given_its_reading_time_and_no_more() {
        let mut own = samples([0.005, 0.02, 0.1].repeat(5));
        let cold = Size { tokens: 8000.0, uncached: 8000.0 };
        (0..4).for_each(|_| own.add(cold, seconds(0.1)));
        assert!((5.0..7.0).contains(&own.bound(cold, RARE).unwrap().as_secs_f64()));
    }

    #[test]
    fn a_second_mode_of_slow_answers_is_usual_once_it_has_been_seen() {
        let times = (0..90).map(|nth| if nth % 30 == 0 { 40.0 } else { 1.0 });
        assert!(samples(times).bound(SMALL, RARE).unwrap() > seconds(40.0));
    }
}
