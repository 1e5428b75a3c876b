//! Edits, unloads, cancellations, wakes and restarts while there are children.

use serde_json::json;
use yardmaster_testkit::{Fault, Reply};

use super::start;
use crate::words::{
    POLICIES, POOL, ROUTED, UNLOADED, limits, mentions, overloaded, pool, priority, routed, routes, row, spent,
};

#[test]
fn a_running_child_leaves_a_route_that_an_edit_took_off_the_list() {
    let world = start(&pool(&["pa"], ""));
    let gate = world.hold_children();
    world.spawn(0..1);
    gate.wait(1).unwrap();
    world.save(POOL, &json!({ "models": routes(&["pb"]) })).unwrap();
    drop(gate);
    world.settle();
    assert_eq!(world.record().path(), ["pa", "pb"]);
}

#[test]
fn health_survives_an_edit() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", spent());
    world.run(0);
    world.edit(&priority(&["pa", "pc"]));
    world.run(1);
    assert_eq!(world.record().task(1).path(), ["pc", "pc"]);
}

#[test]
fn children_run_on_while_the_plugin_is_disabled_and_enabled_again() {
    let patch = priority(&["pa", "pb"]);
    let world = start(&patch);
    world.steps(3);
    let gate = world.providers.hold(|request| request.task < Some(2) && request.task.is_some());
    world.spawn(0..2);
    let first = gate.wait(2).unwrap();

    world.edit(UNLOADED);
    for request in &first {
        world.providers.release(request);
    }
    gate.wait(2).unwrap();
    world.delegate(2, &json!(null));
    world.edit(&patch);
    drop(gate);
    world.fan_out(3..4);

    let record = world.record();
    assert_eq!(record.task(2).path(), ["root"; 3]);
    assert_eq!(record.shares(), [("pa", 3), ("root", 1)]);
    assert_eq!(record.len(), 12);
}

#[test]
fn each_row_works_with_the_others_disabled() {
    let world =
        start(&(pool(&["pa"], "") + "- { id: routed-subagent, disabled: true }\n- { id: yardmaster, disabled: true }"));
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);

    let allowlist = row(ROUTED, POLICIES);
    world.edit(&(allowlist + "- { id: subagent-default-model, disabled: true }\n- { id: yardmaster, disabled: true }"));
    mentions(&world.call(routed(1, "deep", "high")), &["Finished task 1."]);
    world.run(2);
    assert_eq!(world.record().path()[2..], ["pb", "pb", "root", "root"]);
}

#[test]
fn a_child_cancelled_mid_request_is_not_moved_and_frees_its_slot() {
    let world = start(&(priority(&["pa", "pb"]) + &limits("providers: { pa: { maxConcurrent: 1 } }")));
    let gate = world.hold_task(0);
    let child = world.spawn(0..1).remove(0);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(Fault::Freeze));
    world.interrupt(&child);
    world.settle();
    world.until("the socket to close", |record| record.closed().len() == 1);
    world.run(1);
    assert_eq!(world.record().path(), ["pa"; 3]);
    mentions(&world.heard(), &[&format!("{child} was stopped")]);
}

#[test]
fn a_finished_child_that_is_woken_still_fails_over() {
    let world = start(&priority(&["pa", "pb"]));
    let child = world.run(0);
    world.fail("pa", overloaded());
    world.wake(&child, 1);
    assert_eq!(world.record().task(1).path(), ["pa", "pb", "pb"]);
}
