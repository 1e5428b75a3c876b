//! The promises that hold whatever the host does, each tested where it is most likely to break.

use std::fs;
use std::path::Path;

use serde_json::Value;
use yardmaster_testkit::{API_KEY, Call, Fault};

use super::{scene, start};
use crate::words::{POLICIES, ROUTED, UNLOADED, mentions, omits, pool, routed, row, spent};

#[test]
fn p2_a_child_never_drifts_off_its_owners_list() {
    let world = start(&(pool(&["pa", "pb"], "") + &row(ROUTED, POLICIES)));
    let earlier = world.run(0);
    world.fail("pa", spent());
    world.fail("pb", spent());
    world.call_all([Call::delegate("subagent", 1), Call::delegate("subagent_fork", 2), routed(3, "quick", "low")]);
    world.settle();
    world.call(Call::delegate("subagent_fork", 4));
    world.wake(&earlier, 5);
    let record = world.record();
    assert_eq!(record.finished(), 1);
    assert!(record.iter().all(|request| ["pa", "pb"].contains(&&*request.provider)));
}

#[test]
fn p6_an_unload_leaves_a_later_plugins_wrapper_working() {
    let world = start(&pool(&["pa"], ""));
    world.ask("wrap", &Value::Null);
    world.run(0);
    world.edit(UNLOADED);
    world.run(1);
    assert_eq!(world.record().path(), ["pa", "pa", "root", "root"]);
    world.said("wrapper saw task 1");
}

fn contents(folder: &Path) -> String {
    let files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[test]
fn p7_no_prompt_answer_or_credential_is_stored_or_logged() {
    let mut world = scene(&[])
        .start(&(pool(&["pa", "pb", "pc"], "strategy: priority, failoverOn: [AUTH]") + &row(ROUTED, POLICIES)));
    world.fail("pa", Fault::status(401, &format!("Incorrect API key provided: {API_KEY}")));
    world.fail("pb", Fault::status(429, &format!("You exceeded your current quota on key {API_KEY}")));
    world.run(0);
    world.call(routed(1, "quick", "low"));
    let status = world.command("/routes") + &world.command("/routes usage");
    world.finish();
    assert_eq!(world.record().task(0).shares(), [("pc", 1)]);

    let stored = contents(&world.home.path().join("yardmaster"));
    mentions(&stored, &["pc"]);
    // A provider's words may quote anything, and a label comes from a model.
    omits(&stored, &["Incorrect API key", "You exceeded", "task 0"]);
    omits(&world.host.stderr(), &["Incorrect API key", "You exceeded"]);
    for text in [stored, status, world.host.stderr()] {
        omits(&text, &[API_KEY, "Carry out", "Working on it", "Finished task"]);
    }
}
