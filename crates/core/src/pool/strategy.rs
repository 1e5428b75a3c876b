//! What a strategy is shown, and what it answers. It ranks entries, and knows nothing of why some are left out.

use std::fmt::Debug;

use super::Entry;
use crate::{
    capacity::{Capacity, RouteId, Target},
    text::Text,
    time::Instant,
};

pub(crate) trait Strategy: Debug {
    /// The candidates that suit a new child equally well. They take turns by weight.
    fn shortlist<'a>(&self, choice: &Choice<'a>) -> Vec<&'a Candidate>;

    /// Why a child starts where [`Strategy::shortlist`] has put it.
    fn reason_to_start(&self) -> Text;

    /// Where a request goes, or queues.
    fn select<'a>(&self, choice: &Choice<'a>) -> Option<&'a Candidate>;

    /// Whether a request that has been made stays at `home` without a look at the other entries.
    fn keeps(&self, home: &Candidate, _tries: Tries) -> bool {
        home.has_room()
    }

    /// Why a child may leave, between steps, a route that could serve it. With none, it is not asked then.
    fn reason_to_move(&self) -> Option<Text> {
        None
    }

    /// Whether it hedges stragglers, and leaves a route that is far slower than its peers.
    fn races(&self) -> bool {
        false
    }

    /// Whether a child's start is a turn, which it keeps if it is held back.
    fn takes_turns(&self) -> bool {
        false
    }

    /// Whether a route that is being probed is worth a short wait.
    fn awaits_probes(&self) -> bool {
        false
    }
}

/// One decision: the usable entries of a pool, and the step that needs one.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub(crate) capacity: &'a Capacity,
    pub(crate) now: Instant,
    /// In the pool's order.
    pub(crate) candidates: &'a [Candidate],
    /// How many entries the pool has, usable or not.
    pub(crate) entries: usize,
    /// The position of the entry that the request is on, or queued for.
    pub(crate) here: Option<usize>,
    pub(crate) step: Step,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Step {
    /// Where its child is counted.
    pub(crate) seat: Option<Target>,
    /// The route that has its prompt cached, and the tokens that another would have to read again.
    pub(crate) cache: Option<(RouteId, f64)>,
    /// None until its child has made a request.
    pub(crate) prompt_tokens: Option<f64>,
    pub(crate) follows_answer: bool,
    pub(crate) tries: Tries,
    /// Seeds any draw, so that asking twice gives one answer.
    pub(crate) seed: u64,
}

/// How a step has fared so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tries {
    /// It is a new child's first, and has not been sent.
    NewChild,
    #[default]
    None,
    /// Its last attempt was refused for lack of room.
    CrowdedOut,
    Failed,
}

/// An entry that could take the request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) entry: Entry,
    pub(crate) position: usize,
    /// None if it has room now.
    pub(crate) wait: Option<Wait>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    /// Requests that would be served first.
    pub(crate) ahead: usize,
    /// When to ask again at the latest.
    pub(crate) opens_at: Instant,
    pub(crate) reason: WaitReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitReason {
    DeclaredLimit,
    LearnedLimit,
    Probe,
}

impl Candidate {
    pub(crate) fn route(&self) -> RouteId {
        self.entry.target.route
    }

    pub(crate) fn has_room(&self) -> bool {
        self.wait.is_none()
    }
}

impl<'a> Choice<'a> {
    /// The entry that the request is on, if that is usable.
    pub(super) fn home(&self) -> Option<&'a Candidate> {
        self.candidates.iter().find(|candidate| Some(candidate.position) == self.here)
    }

    /// How many entries after the request's own a candidate comes, going round.
    pub(super) fn distance(&self, candidate: &Candidate) -> f64 {
        crate::real((candidate.position + self.entries - self.here.unwrap_or(0)) % self.entries)
    }
}
