//! Everything that the plugin needs of a host. `cargo xtask test --host` runs these on any real one.

mod delegation;
mod promises;
mod recovery;
mod settings;
mod tool;

use yardmaster_testkit::{Provider, Template};

use crate::world::{Scene, World};

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), super::GENERATION, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}
