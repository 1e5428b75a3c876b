//! A key that a provider repeats reaches nobody.

use std::fs;

use serde_json::json;
use yardmaster_testkit::Fault;

use super::scene;
use crate::words::{ROUTED, mentions, omits, pool, routed, row};

#[test]
fn secrets_that_look_like_plain_words_are_masked_by_their_value() {
    let mut scene = scene(&[]);
    scene.home.configure_provider("pa", "apiKeyEnv", json!("LOCAL_KEY")).unwrap();
    scene.home.configure_provider("pa", "headers", json!({ "X-Proxy-Token": "sesame" })).unwrap();
    fs::write(scene.home.path().join(".env"), "LOCAL_KEY=letmein\n").unwrap();
    let policy = row(ROUTED, "rootModels: [quick], models: { quick: { model: pa/m, reasoningEfforts: [low] } }");
    let world = scene.start(&(pool(&["pa"], "") + &policy));
    world.fail("pa", Fault::status(401, "Neither letmein nor sesame opens this door, nor sk-4321"));

    let ids = world.spawn(0..1);
    world.settle();
    mentions(&world.call(routed(1, "quick", "low")), &["Neither *** nor *** opens this door"]);
    let logged = json!(world.logged(&ids[0], "turn/end")).to_string();
    mentions(&logged, &["opens this door"]);
    for text in [world.heard(), world.command("/routes"), logged] {
        omits(&text, &["letmein", "sesame"]);
    }
    let foreground = world.delegate(2, &json!({})).to_string();
    omits(&(world.heard() + &foreground), &["letmein", "sesame", "sk-4321"]);
}
