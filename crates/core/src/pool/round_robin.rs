//! `round-robin`: children take the entries in turn, and a failed step goes on to the next.

use super::{Candidate, Choice, Strategy, Tries, cost::is_worth_keeping};
use crate::text::{Text, text};

#[derive(Debug)]
pub(super) struct RoundRobin;

impl Strategy for RoundRobin {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        choice.candidates.iter().collect()
    }

    fn reason_to_start(&self) -> Text {
        text!("it was this route's turn", "轮到该路由")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        choice.stay_or_fail_over(self, |candidate| choice.distance(candidate))
    }

    fn keeps(&self, home: &Candidate, tries: Tries) -> bool {
        is_worth_keeping(home, tries)
    }

    fn takes_turns(&self) -> bool {
        true
    }
}
