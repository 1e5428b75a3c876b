//! Queues: declared and learned limits, the main agent's slot, the host's cap and standby entries.

use serde_json::json;
use yardmaster_testkit::{Call, Reply};

use super::{scene, start};
use crate::words::{LIMITS, ROUTED, UNLOADED, host_cap, limits, mentions, named, pool, routed, row};

fn one_at_a_time() -> String {
    pool(&["pa"], "") + &limits("providers: { pa: { maxConcurrent: 1 } }")
}

#[test]
fn a_declared_limit_is_filled_and_never_exceeded() {
    let world = start(&(pool(&["pa"], "") + &limits("providers: { pa: { maxConcurrent: 3 } }")));
    let gate = world.hold_children();
    world.spawn(0..8);
    world.asking(8);
    gate.wait(3).unwrap();
    drop(gate);
    world.settle();
    let record = world.record();
    assert_eq!((record.peak(), record.len(), record.finished()), (3, 16, 8));
}

#[test]
fn a_queue_is_served_in_order_of_arrival() {
    let world = start(&one_at_a_time());
    world.steps(1);
    let gate = world.hold_children();
    for (task, asking) in (0..5).zip(1..) {
        world.spawn(task..task + 1);
        world.asking(asking);
    }
    drop(gate);
    world.settle();
    assert_eq!(world.record().iter().filter_map(|request| request.task).collect::<Vec<_>>(), [0, 1, 2, 3, 4]);
}

#[test]
fn requests_per_minute_holds_children_back_until_it_is_raised() {
    let world = start(&(pool(&["pa"], "") + &limits("providers: { pa: { requestsPerMinute: 2 } }")));
    world.steps(1);
    world.spawn(0..8);
    world.asking(8);
    world.until("the first child to finish", |record| record.finished() > 0);
    let record = world.record();
    let minutes_begun = record[0].started.elapsed().as_secs() / 60 + 1;
    assert!(record.len() as u64 <= 2 * minutes_begun);

    world.save(LIMITS, &json!({ "providers": { "pa": { "requestsPerMinute": 6000 } } })).unwrap();
    world.settle();
    assert_eq!(world.record().finished(), 8);
}

#[test]
fn children_leave_the_main_agent_one_slot_of_a_provider_they_share() {
    let mut scene = scene(&[]);
    scene.home.overlay([json!({ "id": "agent-default-model", "config": named("pa") })]).unwrap();
    let world = scene.start(&(pool(&["pa"], "") + &limits("providers: { pa: { maxConcurrent: 3 } }")));
    world.providers.change("pa", |pa| pa.capacity = Some(3));
    let gate = world.hold_children();
    world.spawn(0..6);

    // The slot is kept while the main agent is busy with a tool, and so has no request in flight.
    world.begin([Call::new("bash", json!({ "command": "true", "description": "Do nothing" }))]);
    world.asking(6);
    gate.wait(2).unwrap();
    world.main();
    drop(gate);
    world.settle();
    let record = world.record();
    assert_eq!((record.peak(), record.len(), record.finished()), (2, 12, 6));
}

#[test]
fn a_parent_waiting_on_its_own_child_holds_no_slot() {
    let policy = "only: { provider: pa, model: m, reasoningEfforts: [low], spawnableModels: [only] }";
    let allowlist = row(ROUTED, &format!("maxDepth: 2, rootModels: [only], models: {{ {policy} }}"));
    let world = start(&(allowlist + &limits("providers: { pa: { maxConcurrent: 1 } }")));
    world.providers.script(|request| match (request.task, request.step) {
        (Some(0), 0) => Reply::calls([routed(1, "only", "low")]),
        _ => Reply::work(request, 2),
    });
    mentions(&world.call(routed(0, "only", "low")), &["Finished task 0."]);
    assert_eq!(world.record().finished(), 2);
}

#[test]
fn a_cancelled_waiter_leaves_the_queue_at_once_and_keeps_its_prompt() {
    let world = start(&one_at_a_time());
    let gate = world.hold_task(0);
    world.spawn(0..1);
    gate.wait(1).unwrap();
    let waiter = world.spawn(1..2).remove(0);
    world.asking(2);
    world.interrupt(&waiter);
    world.ask("ended", &json!(waiter));
    mentions(&world.heard(), &[&format!("{waiter} was stopped")]);
    drop(gate);
    world.settle();
    assert!(world.record().task(1).is_empty());

    world.call(Call::new("send_message", json!({ "agent_id": waiter, "message": "Go on." })));
    world.settle();
    assert_eq!(world.record().task(1).shares(), [("pa", 1)]);
}

#[test]
fn an_unload_releases_every_waiter() {
    let world = start(&(one_at_a_time() + &host_cap(4)));
    let gate = world.hold_children();
    world.begin((0..6).map(|task| Call::delegate("subagent", task)));
    world.asking(4);
    world.edit(&(UNLOADED.to_owned() + &host_cap(4)));
    world.main();
    gate.wait(4).unwrap();
    drop(gate);
    world.settle();
    assert_eq!(world.record().shares(), [("pa", 4)]);
}
