//! What the plugin does for children, on the generation that most people run.

mod budgets;
mod failover;
mod interference;
mod late;
mod lifecycle;
mod limits;
mod local_model;
mod pool;
mod promises;
mod routed;
mod routed_rights;
mod silence;
mod start_up;
mod stress;
mod traps;

use yardmaster_testkit::{Generation, Provider, Template};

use crate::world::{Scene, World};

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), Generation::V0_3, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}
