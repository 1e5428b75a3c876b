//! The engine through its public interface, driven by a model of the host that checks every order.

mod children;
mod failures;
mod host;
mod lateness;
mod limits;
mod outages;
mod plans;
mod promises;
mod properties;
mod reports;
mod standby;
