//! A request, from its first wait to its last attempt.
//!
//! ```text
//!             ┌────────────────── failed ──────────────────┐
//!             ▼                                            │
//! made ──► Parked ◄──► Queued ──► Repeating ──► Admitted ──► Sent ──► answered
//!                                 (only if the host must repeat the step)
//! ```

use std::time::Duration;

use super::{
    queues::QueueId,
    search::Search,
    watchdog::{Cut, Cuts, Watch},
};
use crate::{
    capacity::{Permit, Target},
    failure::Fault,
    prompt::Size,
    protocol::Ticket,
    route::Id,
    time::Instant,
};

#[derive(Debug)]
pub(super) struct Request {
    pub(super) child: Id,
    /// Set unless it is a step.
    pub(super) side_call: Option<SideCall>,
    /// Where the host would send it now.
    pub(super) at: Target,
    /// Whether the host's call is open. After a failure or a switch it is not, and the step has to be repeated.
    pub(super) is_open: bool,
    pub(super) state: State,
    pub(super) search: Search,
    /// Since when it has been waiting for this attempt.
    pub(super) waiting_since: Instant,
    pub(super) last_fault: Option<Fault>,
    pub(super) cuts: Cuts,
}

/// A call that is not a step, such as compaction.
#[derive(Debug)]
pub(super) struct SideCall {
    pub(super) purpose: String,
    pub(super) size: Size,
}

#[derive(Debug, Default)]
pub(super) enum State {
    /// With no route to queue for.
    #[default]
    Parked,
    Queued(QueueId, Target),
    /// The host is to make its call again. A slot is held for that for a while.
    Repeating(Option<Permit>),
    /// It is sent as soon as its permit is confirmed.
    Admitted(Permit),
    Sent(Box<Attempt>),
}

#[derive(Debug)]
pub(super) struct Attempt {
    pub(super) stream: Stream,
    /// None if it is never cut.
    pub(super) watch: Option<Watch>,
    pub(super) cut: Option<Cut>,
    /// The same request sent again, each under its own ticket.
    pub(super) hedges: Vec<(Ticket, Stream)>,
    /// The permit of a hedge that is not confirmed yet.
    pub(super) next_hedge: Option<Permit>,
}

/// One connection to a provider, and whose it is. It may outlive its child.
#[derive(Debug)]
pub(super) struct Stream {
    pub(super) permit: Permit,
    /// Of its row in the ledger.
    pub(super) name: Option<String>,
    pub(super) child: Id,
    pub(super) session: Id,
    pub(super) policy: Option<Id>,
    pub(super) purpose: Option<String>,
    pub(super) waited: Duration,
}

impl Request {
    pub(super) fn is_step(&self) -> bool {
        self.side_call.is_none()
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.state, State::Parked | State::Queued(..))
    }

    pub(super) fn attempt_mut(&mut self) -> Option<&mut Attempt> {
        if let State::Sent(attempt) = &mut self.state { Some(attempt) } else { None }
    }
}
