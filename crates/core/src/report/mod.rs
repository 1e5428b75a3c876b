//! What the engine shows people: the live status, usage and the receipt of a fan-out.

mod alert;
pub(crate) mod figures;
mod history;
mod receipt;
mod render;
mod status;
mod story;
#[cfg(test)]
mod tests;
mod timeline;
mod usage;

pub use self::{
    alert::Alert,
    history::{StoredRun, last_fan_out},
    receipt::{Cause, Receipt},
    status::{ResetWait, RouteState, RouteStatus, Status},
    story::Episode,
    timeline::{Activity, ChildState, ChildStatus, Move, Placement, Served, Span},
    usage::{DayUsage, RouteUsage, UsageReport},
};
pub(crate) use self::{
    history::History,
    render::{after_reset, problem_list},
    status::gist,
};
