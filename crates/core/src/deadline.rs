//! When a request that has shown no progress is a stall, and not a slow thinker.
//!
//! The deadline is the upper prediction bound of recent first-token times, taken as log-normal:
//! `exp(mean + t·spread)`, with `t` widened for few samples. It is also kept well above the slow end
//! of what was really seen, which covers tails that are not log-normal.
//!
//! Early samples are the fast ones, since the slow have not arrived yet. So the deadline is worked out
//! again each time it is about to pass: by then every request as old as this one has had its say.
//!
//! No bound can tell a stall from a step that is simply hard; only trying again can. A step that is as slow
//! the second time was abandoned in vain, and from then on steps are given longer than that one needed.

use std::{collections::VecDeque, time::Duration};

use crate::{prompt::Size, time::seconds};

pub(crate) const SHORTEST: Duration = Duration::from_secs(2);
/// How often one step may be abandoned.
pub(crate) const MOST_ABANDONS: usize = 2;

const WINDOW: usize = 96;
const ENOUGH: usize = 5;
/// Spreads above the mean, given many samples: about one request in four thousand is slower.
const SPREADS: f64 = 3.5;
const LEAST_SPREAD: f64 = 0.25;
/// Seconds added to each time before its logarithm is taken, so that 5 ms against 100 ms is no wide spread.
const JITTER: f64 = 0.1;
const TAIL_MARGIN: f64 = 1.5;
const HARDEST_MARGIN: f64 = 3.0;
/// A pessimistic rate at which providers read tokens that they have not cached.
const SLOW_READING_PER_SECOND: f64 = 1500.0;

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

    /// From the samples of about this size or larger, or lacking enough, from all and the time to read the excess.
    fn bound(&self, size: Size) -> Option<f64> {
        let alike = self.0.iter().filter(|(sample, _)| size.is_within_reach_of(*sample));
        bound(alike.map(|(sample, time)| time * (size.tokens / sample.tokens).max(1.0)).collect())
            .or_else(|| Some(bound(self.times().collect())? + self.excess(size)))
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

/// What all the entries of one effort have shown.
#[derive(Debug, Default)]
pub(crate) struct Peers {
    samples: Samples,
    /// The seconds that the hardest step abandoned in vain needed. Each abandon that pays halves it.
    hardest: f64,
}

impl Peers {
    /// Notes a first token, of a step that may have been `abandoned` after some time before.
    pub(crate) fn add(&mut self, size: Size, first_token: Duration, abandoned: Option<Duration>) {
        self.samples.add(size, first_token);
        if let Some(abandoned) = abandoned {
            let thinking = first_token.as_secs_f64() - size.uncached / SLOW_READING_PER_SECOND;
            let paid = thinking < abandoned.as_secs_f64() / 2.0;
            self.hardest = if paid { self.hardest / 2.0 } else { self.hardest.max(first_token.as_secs_f64()) };
        }
    }

    /// The deadline for a request of `size`, from its route's `own` samples or, lacking enough, from these.
    pub(crate) fn deadline(&self, size: Size, own: &Samples) -> Option<Duration> {
        // Even one sample of its own shows that a route is slower than its peers.
        let least = 4.0 * own.times().fold(0.0, f64::max) + own.excess(size);
        let borrowed = || Some(self.samples.bound(size)?.max(least));
        let deadline = own.bound(size).or_else(borrowed)?.max(HARDEST_MARGIN * self.hardest);
        Some(seconds(deadline).max(SHORTEST))
    }
}

fn bound(mut times: Vec<f64>) -> Option<f64> {
    if times.len() < ENOUGH {
        return None;
    }
    let count = crate::real(times.len());
    let logarithms: Vec<_> = times.iter().map(|time| (time + JITTER).ln()).collect();
    let mean = logarithms.iter().sum::<f64>() / count;
    let variance = logarithms.iter().map(|logarithm| (logarithm - mean).powi(2)).sum::<f64>() / (count - 1.0);
    // The first terms of Student's t, which is wider than the normal distribution when samples are few.
    let spreads = SPREADS * (1.0 + (SPREADS.powi(2) + 1.0) / (4.0 * (count - 1.0)));
    let predicted = (mean + spreads * variance.sqrt().max(LEAST_SPREAD)).exp() - JITTER;
    let (_, second_slowest, _) = times.select_nth_unstable_by(1, |a, b| b.total_cmp(a));
    Some(predicted.max(TAIL_MARGIN * *second_slowest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Size = Size { tokens: 5000.0, uncached: 500.0 };

    fn samples(times: impl IntoIterator<Item = f64>) -> Samples {
        let mut samples = Samples::default();
        for time in times {
            samples.add(SMALL, seconds(time));
        }
        samples
    }

    fn learned(size: Size, own: &Samples, samples: Samples) -> Option<Duration> {
        Peers { samples, hardest: 0.0 }.deadline(size, own)
    }

    #[test]
    fn a_step_abandoned_in_vain_lengthens_the_deadline_until_abandoning_pays_again() {
        let (own, mut peers) = (samples([1.0; 50]), Peers::default());
        peers.add(SMALL, seconds(30.0), Some(seconds(3.0)));
        assert_eq!(peers.deadline(SMALL, &own), Some(seconds(90.0)));
        peers.add(SMALL, seconds(1.0), Some(seconds(90.0)));
        assert_eq!(peers.deadline(SMALL, &own), Some(seconds(45.0)));
    }

    #[test]
    fn there_is_no_deadline_without_evidence_and_none_under_two_seconds() {
        assert_eq!(learned(SMALL, &samples([]), samples([0.1; 4])), None);
        assert_eq!(learned(SMALL, &samples([]), samples([0.1; 5])), Some(SHORTEST));
    }

    #[test]
    fn one_slow_answer_of_its_own_outweighs_fast_peers() {
        assert!(learned(SMALL, &samples([20.0]), samples([0.5; 50])).unwrap() > seconds(40.0));
    }

    #[test]
    fn a_much_larger_prompt_is_given_time_to_be_read() {
        let large = Size { tokens: 150_000.0, uncached: 150_000.0 };
        assert!(learned(large, &samples([0.5; 50]), samples([])).unwrap() > seconds(60.0));
    }

    #[test]
    fn a_cold_prompt_among_warm_samples_is_given_its_reading_time_and_no_more() {
        let mut own = samples([0.005, 0.02, 0.1].repeat(5));
        let cold = Size { tokens: 8000.0, uncached: 8000.0 };
        (0..4).for_each(|_| own.add(cold, seconds(0.1)));
        assert!((5.0..7.0).contains(&learned(cold, &own, samples([])).unwrap().as_secs_f64()));
    }

    #[test]
    fn a_second_mode_of_slow_answers_is_not_cut_once_it_has_been_seen() {
        let times = (0..90).map(|nth| if nth % 30 == 0 { 40.0 } else { 1.0 });
        assert!(learned(SMALL, &samples(times), samples([])).unwrap() > seconds(40.0));
    }
}
