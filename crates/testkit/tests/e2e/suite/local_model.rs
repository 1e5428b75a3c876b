//! A real model on llama.cpp, which is far slower than its scripted neighbours and healthy.

use serde_json::json;
use yardmaster_testkit::{Llama, Provider};

use super::scene;
use crate::words::{limits, mentions, omits, pool};

#[test]
#[ignore = "installs llama.cpp and a model, and takes minutes"]
fn a_slow_local_model_is_not_cut_beside_fast_routes_and_its_tokens_are_booked_as_it_counts_them() {
    let llama = Llama::start().unwrap();
    let mut scene = scene(&[("local", Provider::default())]);
    scene.home.configure_provider("local", "baseURL", json!(llama.url())).unwrap();
    let patch =
        |providers| pool(providers, "strategy: adaptive") + &limits("providers: { local: { maxConcurrent: 1 } }");
    let world = scene.start(&patch(&["local"]));
    world.run(0);

    // The fast routes join, and serve a fan-out, while it is reading a second prompt.
    world.spawn(1..2);
    world.asking(2);
    world.edit(&patch(&["local", "pa", "pb"]));
    world.fan_out(2..14);
    assert!(world.record().task(1).is_empty() && world.record().finished() >= 6);
    omits(&world.host.stderr(), &["no first token", "TIMEOUT"]);
    mentions(&world.command("/routes"), &["local/m"]);
    omits(&world.command("/routes"), &["until"]);

    let booked =
        world.booked("SELECT sum(input_tokens), sum(output_tokens) FROM recent_requests WHERE provider = 'local'");
    assert_eq!(booked, json!([llama.tokens().unwrap()]));
}
