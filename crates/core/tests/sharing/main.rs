//! Engines that share a store.

mod faults;
mod fleet;
mod rules;
mod store;

use serde_json::{Value, json};

use crate::fleet::Fleet;

/// So many hosts on `pa` alone.
fn fleet(hosts: usize, limits: Value) -> Fleet {
    let mut fleet = Fleet::new(limits);
    for _ in 0..hosts {
        fleet.boot(&["pa"], 0);
    }
    fleet
}

fn slots(count: u32) -> Value {
    json!({ "providers": { "pa": { "maxConcurrent": count } } })
}

/// A day's budget on `pa` of so many answers.
fn budget(answers: u32) -> Value {
    json!({ "budgets": [{ "per": "day", "provider": "pa", "tokens": answers * fleet::TOKENS }] })
}

fn finished(fleet: &Fleet) -> u32 {
    fleet.hosts.iter().map(|host| host.finished).sum()
}
