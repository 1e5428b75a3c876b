//! Runs fan-outs on virtual time, through the real core and through the scheme that it is measured against.
//!
//! Every random draw is keyed by what it is for, not by when it is made. So under one seed both routers
//! get the same children and the same luck, and a difference between them is their own doing.

mod baseline;
mod chance;
mod compare;
mod kinds;
mod provider;
mod router;
pub mod week;
mod work;
mod world;
mod yardmaster;

pub use self::{
    compare::{Comparison, geometric_mean},
    kinds::{Ailment, Kind, Scale, kinds},
};
