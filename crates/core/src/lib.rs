//! Every decision of dsh-yardmaster: which model a subagent runs on, when its requests go, and what
//! happens when they fail.
//!
//! The crate does no I/O and has no clock or randomness of its own. A driver tells the [`Engine`] what
//! happened and when, then takes its [`Outbox`]: things to do, and the time at which to call again. The
//! plugin, the simulator and the property tests are three such drivers.
//!
//! Words: a *route* is a provider and a model; a *child* is a subagent; a *pool* is the routes that one
//! child may use; a *step* is one answer that a child needs, which may take several *attempts*.

mod capacity;
mod children;
pub mod cli;
mod clock;
mod config;
mod data;
mod engine;
mod failure;
#[doc(hidden)]
pub mod fuzz;
mod notices;
mod policy;
mod pool;
mod prices;
mod profile;
mod prompt;
mod protocol;
mod quota;
mod report;
mod retention;
mod route;
mod scheduler;
mod sharing;
mod text;
mod time;
mod timers;
mod touchpoints;
mod typescript;
mod usage;

pub use self::{
    config::{PathStep, Problem, Row, RowProblem, Server, Severity, Spelling, spellings},
    data::{DataSource, set_data_source},
    engine::{Command, CommandReply, Engine, HostFacts},
    failure::{Failure, mask_secrets},
    policy::{Authorization, CheckedCall, Echo, Permit, Tool},
    prices::{Currency, Price, PriceList, PricePeriod, PriceSource, RoutePrice},
    profile::{Survey, YamlFile},
    protocol::*,
    quota::{
        BalanceStatus, Charge, Claim, Counts, DayTotal, Ending, Held, InstalledProvider, LedgerQuery, LedgerState,
        MeterQuery, RequestRow, ShownUnit, Total, WindowStatus,
    },
    report::*,
    route::{Id, RequestedRoute, Route, Selection},
    sharing::{Cursor, Entry, Exchange, HostSlots, ProviderSlots, Reply, StoreState, StoreStatus, Update},
    text::{Language, Text},
    time::{Instant, Period},
    touchpoints::Touchpoint,
    typescript::typescript,
    usage::{UsageAnswer, UsageRequest},
};

/// Keeps the order of insertion, and hashes without a random seed.
type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;

/// A count as a real number.
#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
pub fn real(count: impl TryInto<u64>) -> f64 {
    count.try_into().unwrap_or(u64::MAX) as f64
}

/// The whole part of a real number, or the nearest count.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub fn whole(number: f64) -> u64 {
    number as u64
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
