//! What the simulated host and whoever routes its children say to each other.

use std::time::Duration;

use yardmaster_core::{Failure, Usage};

/// News of one child.
#[derive(Debug)]
pub(crate) enum Event {
    Started,
    /// It needs an answer to a prompt of so many tokens.
    Asks(u32),
    Progressed,
    Answered(Usage),
    Failed(Failure),
    /// It has finished, or has been lost.
    Ended,
}

/// What to do with one child's step.
#[derive(Debug)]
pub(crate) enum Action {
    /// To the provider at this position.
    Send(usize),
    /// Hang up, and report this failure.
    Cut(Failure),
    /// The child fails.
    GiveUp,
}

pub(crate) trait Router {
    fn tell(&mut self, now: Duration, child: usize, event: Event);

    /// Takes what is to be done by `now`, by child, and says when to ask again.
    fn poll(&mut self, now: Duration) -> (Vec<(usize, Action)>, Option<Duration>);
}
