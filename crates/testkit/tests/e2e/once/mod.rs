//! Configuration, the ledger and the manual's examples.

mod backends;
mod command;
mod configuration;
mod keys;
mod ledger;
mod ledger_faults;
mod manual;
mod migration;
mod plans;
mod server;
mod sharing;
mod spend;
mod store;

use yardmaster_testkit::{Generation, Provider, Template};

use crate::world::{Scene, World};

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), Generation::V0_3, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}
