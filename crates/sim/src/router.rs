//! What the simulated host and whoever routes its children say to each other.

use std::time::Duration;

use yardmaster_core::{Failure, Ticket, Usage};

/// One of a child's connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stream {
    /// The one that its step waits for.
    Own,
    /// A hedge or a scout.
    Spare(Ticket),
}

/// News of one child.
#[derive(Debug)]
pub(crate) enum Event {
    Started,
    /// It needs an answer to a prompt of so many tokens.
    Asks(u32),
    /// One of its streams has made progress, and its output ends so.
    Progressed(Stream, &'static str),
    Answered(Usage),
    Failed(Stream, Failure),
    /// It has finished, or has been lost.
    Ended,
}

/// What to do with one child's step.
#[derive(Debug)]
pub(crate) enum Action {
    /// To the provider at this position.
    Send(usize),
    /// Send it again beside the first, as this stream.
    Hedge(Stream),
    /// Give up on its own stream, and hang up or leave that open as this one.
    Cut(Option<Stream>),
    Close(Stream),
    /// The child fails.
    GiveUp,
}

pub(crate) trait Router {
    fn tell(&mut self, now: Duration, child: usize, event: Event);

    /// Takes what is to be done by `now`, by child, and says when to ask again.
    fn poll(&mut self, now: Duration) -> (Vec<(usize, Action)>, Option<Duration>);
}
