//! `random`: entries are drawn by weight, for a new child and for a failed step.

use super::{
    Candidate, Choice, Strategy, Tries,
    cost::{is_worth_keeping, least},
};
use crate::text::{Text, text};

#[derive(Debug)]
pub(super) struct Random;

impl Strategy for Random {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        Vec::from_iter(least(choice.candidates, |candidate| [draw(candidate, choice.step.seed)]))
    }

    fn reason_to_start(&self) -> Text {
        text!("this route was drawn by lot", "随机抽中该路由")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        choice.stay_or_fail_over(self, |candidate| draw(candidate, choice.step.seed))
    }

    fn keeps(&self, home: &Candidate, tries: Tries) -> bool {
        is_worth_keeping(home, tries)
    }

    fn takes_turns(&self) -> bool {
        true
    }
}

/// The least of exponential draws, each at its entry's rate, falls on an entry by weight.
fn draw(candidate: &Candidate, seed: u64) -> f64 {
    let seed = fastrand::Rng::with_seed(candidate.position as u64).u64(..) ^ seed;
    -(1.0 - fastrand::Rng::with_seed(seed).f64()).ln() / f64::from(candidate.entry.weight)
}
