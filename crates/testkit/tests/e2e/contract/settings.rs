//! Edits and saves reach the plugin, and it finds nothing amiss with the host.

use std::fs;

use serde_json::json;

use super::start;
use crate::words::{POLICIES, POOL, ROUTED, mentions, omits, overloaded, pool, priority, routed, routes, row};

#[test]
fn a_hand_edit_or_a_save_applies_from_the_next_dispatch() {
    let world = start(&pool(&["pa"], ""));
    world.run(0);
    world.edit(&pool(&["pb"], ""));
    world.run(1);
    world.save(POOL, &json!({ "models": routes(&["pc"]) })).unwrap();
    world.run(2);
    world.save(POOL, &json!({})).unwrap();
    world.run(3);
    assert_eq!(world.record().path(), ["pa", "pa", "pb", "pb", "pc", "pc", "root", "root"]);
}

#[test]
fn a_bad_save_is_refused_but_a_bad_hand_edit_is_only_reported() {
    let patch = pool(&["pa"], "");
    let world = start(&patch);
    mentions(&world.save(POOL, &json!({ "provider": "pb", "models": true })).unwrap_err(), &["models"]);
    assert_eq!(fs::read_to_string(world.home.profile().join("cordis.patch.yml")).unwrap(), patch);
    world.edit(&pool(&["pb"], "stratgy: random"));
    mentions(&world.command("/routes"), &["stratgy"]);
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn routes_check_finds_every_touchpoint_working() {
    let world = start(&(pool(&["pa"], "") + &row(ROUTED, POLICIES)));
    world.edit(&(priority(&["pc", "pb"]) + &row(ROUTED, POLICIES)));
    world.fail("pc", overloaded());
    world.run(0);
    world.call(routed(1, "quick", "low").with("run_in_background", true));
    world.until("the job to finish", |record| record.finished() == 2);
    let check = world.command("/routes check");
    mentions(&check, &["Nothing to mend.", "- working: "]);
    omits(&check, &["missing", "fallback", "not needed yet"]);
}
