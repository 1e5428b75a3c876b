//! Little is known of 0.4, so the plugin must cope with each reading, or say what it cannot do.

use serde_json::json;
use yardmaster_testkit::{Fault, Generation, Reply, Template};

use crate::words::{POOL, mentions, omits, overloaded, pool, priority};
use crate::world::{Scene, World};

fn start(doubt: &str, patch: &str) -> World {
    let mut scene = Scene::new(&Template::packed("headless").unwrap(), Generation::V0_4, &[]);
    scene.home.doubt(&[doubt]).unwrap();
    scene.start(patch)
}

/// Has one child move to another route, and another wait for that route to come back.
fn survives_failures(doubt: &str) -> World {
    let world = start(doubt, &priority(&["pa", "pb"]));
    world.fail("pa", overloaded());
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);

    world.edit(&pool(&["pc"], ""));
    let gate = world.hold_task(1);
    world.spawn(1..2);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(Fault::Reset));
    drop(gate);
    world.settle();
    assert_eq!(world.record().task(1).path(), ["pc"; 3]);
    mentions(&world.heard(), &["Finished task 0.", "Finished task 1."]);
    omits(&world.host.stderr(), &["WRONG ROUTE"]);
    world
}

#[test]
fn each_failure_is_answered_once_when_both_recovery_events_fire() {
    mentions(&survives_failures("bothRecoveryEvents").command("/routes check"), &["Nothing to mend."]);
}

#[test]
fn children_fail_over_when_our_listeners_cannot_go_first() {
    mentions(&survives_failures("prependIgnored").heard(), &["going before the host's listeners: on a fallback"]);
}

#[test]
fn children_are_woken_when_no_recovery_event_fires() {
    mentions(&survives_failures("noRecoveryEvent").heard(), &["retrying steps: on a fallback"]);
}

#[test]
fn children_are_woken_when_a_retry_is_ignored() {
    mentions(&survives_failures("retryIgnored").heard(), &["retrying steps: on a fallback"]);
}

#[test]
fn a_hook_that_never_fires_is_reported_once_a_child_has_run() {
    let world = start("noStreamEvent", &pool(&["pa"], ""));
    world.fan_out(0..2);
    assert_eq!(world.record().shares(), [("pa", 2)]);
    assert_eq!(world.heard().matches("seeing model calls: missing").count(), 1);
    mentions(&world.command("/routes check"), &["- missing: seeing model calls"]);
}

#[test]
fn children_end_without_the_hosts_event() {
    let world = start("noEndEvent", &pool(&["pa"], ""));
    world.run(0);
    world.said("1 finished, 0 failed");
    mentions(&world.command("/routes check"), &["Nothing to mend.", "on a fallback: hearing of subagents' ends"]);
}

#[test]
fn a_save_that_could_not_be_checked_is_reported_and_the_last_good_row_runs_on() {
    let world = start("noConfigEvent", &pool(&["pa"], ""));
    world.save(POOL, &json!({ "models": true })).unwrap();
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);
    mentions(&world.heard(), &["checking saves: missing"]);
}

#[test]
fn a_host_that_starts_children_another_way_is_reported_unless_nothing_is_configured() {
    mentions(&start("noStartActivation", &pool(&["pa"], "")).heard(), &["seeing subagents start: missing"]);
    omits(&start("noStartActivation", "[]").heard(), &["dsh-yardmaster"]);
}
