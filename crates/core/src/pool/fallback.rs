//! A policy's route, then its fallbacks. Unlike under `priority`, a route that is only busy is waited for.

use super::{Candidate, Choice, Strategy};
use crate::text::{Text, text};

#[derive(Debug)]
pub(super) struct Fallback;

impl Strategy for Fallback {
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate> {
        Vec::from_iter(choice.candidates.first())
    }

    fn reason_to_start(&self) -> Text {
        text!("it was its policy's first usable route", "它是其策略中第一条可用的路由")
    }

    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate> {
        let Some(home) = choice.home() else { return choice.candidates.first() };
        let earlier = choice.candidates.iter().take_while(|candidate| candidate.position < home.position);
        [home].into_iter().chain(earlier).find(|candidate| candidate.has_room()).or(Some(home))
    }

    fn awaits_probes(&self) -> bool {
        true
    }
}
