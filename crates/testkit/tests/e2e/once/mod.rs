//! The tests that no host contract bears on.

mod configuration;
mod ledger;
mod ledger_faults;
mod manual;
mod sharing;

use yardmaster_testkit::{Contract, Provider, Template};

use crate::world::{Scene, World};

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), Contract::Newer, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}
