//! The engine through its public interface, driven by a model of the host that checks every order.

mod host;
mod properties;
mod scheduling;
