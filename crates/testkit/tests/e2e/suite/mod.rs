//! The tests that run under each contract.

mod adaptive;
mod budgets;
mod failover;
mod interference;
mod lifecycle;
mod limits;
mod outages;
mod pool;
mod promises;
mod routed;
mod routed_rights;
mod silence;
mod stress;
mod traps;

use yardmaster_testkit::{Provider, Template};

use crate::world::{Scene, World};

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), super::CONTRACT, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}
