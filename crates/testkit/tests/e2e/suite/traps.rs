//! A trap in the core.

use serde_json::Value;
use yardmaster_testkit::Call;

use super::start;
use crate::words::{POLICIES, ROUTED, limits, mentions, overloaded, pool, priority, routed, row, workflow};

#[test]
fn a_trap_fails_the_waiting_children_clearly_and_new_ones_get_a_fresh_core() {
    let config = "providers: { pa: { maxConcurrent: 1 } }, budgets: [{ per: month, tokens: 1000000 }]";
    let mut world = start(&(pool(&["pa"], "") + &limits(config)));
    world.run(0);
    let gate = world.hold_task(1);
    world.spawn(1..2);
    gate.wait(1).unwrap();
    world.spawn(2..3);
    world.asking(3);

    world.ask("trap", &Value::Null);
    drop(gate);
    world.settle();
    world.said("internal error");
    mentions(&world.heard(), &["Finished task 1.", "internal error"]);
    assert!(world.record().task(2).is_empty());

    // Collecting the dead core must not trap again.
    world.ask("core", &Value::Null);
    world.edit(&(priority(&["pa", "pb"]) + &limits(config)));
    world.fail("pa", overloaded());
    world.run(3);
    assert_eq!(world.record().task(3).path(), ["pa", "pb", "pb"]);
    world.finish();
}

#[test]
fn a_routed_child_keeps_its_route_its_cap_and_its_limits_through_a_trap() {
    let world = start(&(row(ROUTED, POLICIES) + &pool(&["pc"], "")));
    let child = world.hold_task(0);
    world.begin([routed(0, "quick", "low")]);
    child.wait(1).unwrap();
    world.ask("trap", &Value::Null);
    world.call_as(&child, workflow(1, "{}"));
    world.said("internal error");
    assert!(child.wait(1).unwrap()[0].tool("workflow").is_none());
    drop(child);
    mentions(&world.result(), &["Finished task 0."]);
    let record = world.record();
    assert_eq!((record.path(), record.efforts()), (vec!["pa"; 2], vec!["low"]));
    assert!(record.iter().all(|request| request.max_tokens == Some(1234)));
}

#[test]
fn the_last_good_configuration_outlives_a_trap() {
    let world = start(&pool(&["pa"], ""));
    world.home.patch(&pool(&["pb"], "stratgy: random")).unwrap();
    world.said("the edit is ignored");
    world.ask("trap", &Value::Null);
    world.call(Call::delegate("subagent", 0));
    world.said("internal error");
    world.run(1);
    assert_eq!(world.record().task(1).path(), ["pa"; 2]);
    mentions(&world.command("/routes"), &["stratgy", "the core has restarted"]);
}
