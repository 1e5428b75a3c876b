//! What follows a failed step that may move. Words only speed this up: what is not understood is put to the test.

use crate::failure::{Fault, Kind};

/// So often may a request fail in a way that is not understood, before the fault is taken to be its own.
pub(super) const MOST_OPINIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The route is at fault. Others are tried, and this one again later.
    Retry,
    /// The request may be at fault. Others are tried; this one again only if it had accepted the request.
    SecondOpinion,
    /// Only the route that last answered the child is tried.
    GoBack,
    /// It is left to the host.
    Defer,
}

/// What is known of the child whose step failed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Standing {
    pub(super) has_answered: bool,
    /// Whether it was moved to this route, or sent there as a probe. That risk was not its owner's choice.
    pub(super) was_put_at_risk: bool,
}

/// The verdict in a pool that also fails over on these codes.
pub(super) fn verdict(fault: &Fault, failover_on: &[String], child: Standing) -> Verdict {
    let is_listed = fault.is_listed(failover_on);
    match fault.kind {
        Kind::ContentRefused if is_listed => Verdict::SecondOpinion,
        _ if is_listed => Verdict::Retry,
        Kind::Transient | Kind::Throttled | Kind::RateLimited | Kind::PlanSpent => Verdict::Retry,
        Kind::BadKey if child.has_answered || child.was_put_at_risk => Verdict::Retry,
        Kind::ContentRefused if child.has_answered && child.was_put_at_risk => Verdict::GoBack,
        Kind::Unknown | Kind::TooLarge => Verdict::SecondOpinion,
        Kind::BadKey | Kind::ContentRefused | Kind::Overflow | Kind::HostHandles => Verdict::Defer,
    }
}
