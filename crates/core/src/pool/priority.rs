//! `priority`: a new child takes the first entry with room, and so does a failed step.

use super::{Candidate, Choice, Strategy, Tries, cost::is_worth_keeping};
use crate::{
    real,
    text::{Text, text},
};

#[derive(Debug)]
pub(super) struct Priority;

impl Strategy for Priority {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        Vec::from_iter(self.select(choice))
    }

    fn reason_to_start(&self) -> Text {
        text!("it was the first listed route with room", "它是列表中第一条有空位的路由")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        choice.stay_or_fail_over(self, |candidate| real(candidate.position))
    }

    fn keeps(&self, home: &Candidate, tries: Tries) -> bool {
        if tries == Tries::NewChild { home.has_room() } else { is_worth_keeping(home, tries) }
    }
}
