//! What the engine shows people: the live status, usage and the receipt of a fan-out.

mod figures;
mod receipt;
mod render;
mod status;
#[cfg(test)]
mod tests;
mod timeline;
mod usage;

pub(crate) use self::{receipt::Tally, render::problem_list, status::gist};
pub use self::{
    receipt::{Cause, Receipt},
    status::{BudgetStatus, RouteState, RouteStatus, Status},
    timeline::{Activity, ChildState, ChildStatus, Move, Span},
    usage::{DayUsage, RouteUsage, UsageReport},
};
