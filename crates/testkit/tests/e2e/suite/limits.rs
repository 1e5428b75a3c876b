//! Queues: declared and learned limits, the main agent's slot, the host's cap and standby entries.

use std::time::Duration;

use serde_json::json;
use yardmaster_testkit::{Call, Provider, Reply};

use super::{scene, start};
use crate::words::{LIMITS, POOL, ROUTED, UNLOADED, host_cap, limits, mentions, named, pool, routed, row, spent};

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
fn a_moving_queue_does_not_count_against_max_wait() {
    let world = start(&(pool(&["pa"], "") + &limits("maxWaitMs: 1000, providers: { pa: { maxConcurrent: 1 } }")));
    world.providers.change("pa", |pa| pa.first_token = Duration::from_millis(500));
    world.steps(1);
    world.fan_out(0..6);
    assert_eq!(world.record().finished(), 6);
}

#[test]
fn children_on_a_named_route_queue_for_a_declared_limit_too() {
    let world = start(&limits("providers: { pa: { maxConcurrent: 1 } }"));
    let gate = world.hold_children();
    std::thread::scope(|scope| {
        for task in 0..3 {
            let world = &world;
            scope.spawn(move || world.delegate(task, &named("pa")));
        }
        world.asking(3);
        drop(gate);
    });
    assert_eq!((world.record().peak(), world.record().finished()), (1, 3));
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
fn a_limit_is_learned_from_refusals_and_outgrown_when_it_lifts() {
    let plan = Provider::default().timed(400, 0).capacity(3);
    let world = scene(&[("plan", plan)]).start(&(pool(&["plan"], "") + &host_cap(12)));
    world.steps(3);
    world.fan_out(0..12);
    let capped = world.record();
    assert_eq!(capped.finished(), 12);
    let refused = capped.len() - capped.answered().len();
    assert!((1..=18).contains(&refused), "{refused} refusals for 36 answers");

    world.providers.change("plan", |plan| plan.capacity = None);
    world.providers.script(|request| Reply::work(request, usize::MAX));
    world.spawn(12..24);
    world.until("concurrency to double", |record| record.answered().peak() >= 6);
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
fn delegations_beyond_the_hosts_cap_wait_for_a_sibling() {
    let world = start(&(pool(&["pa", "pb"], "") + &host_cap(3)));
    let gate = world.hold_children();
    world.begin((0..20).map(|task| Call::delegate("subagent", task)));
    gate.wait(3).unwrap();
    drop(gate);
    world.main();
    world.settle();
    let record = world.record();
    assert_eq!((record.peak(), record.shares()), (3, vec![("pa", 10), ("pb", 10)]));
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

fn with_standby(after_ms: u32) -> String {
    let entries = format!("{{ provider: pa, model: m }}, {{ provider: pb, model: m, standbyAfterMs: {after_ms} }}");
    row(POOL, &format!("models: [{entries}]")) + &limits("providers: { pa: { maxConcurrent: 1 } }")
}

#[test]
fn a_standby_entry_gets_nothing_while_the_others_keep_up() {
    let world = start(&with_standby(200_000));
    world.fan_out(0..5);
    assert_eq!(world.record().path(), ["pa"; 10]);
}

#[test]
fn a_standby_entry_takes_a_request_that_waited_too_long_and_the_child_then_goes_back() {
    let world = start(&with_standby(1000));
    world.steps(3);
    let (blocker, waiter) = (world.hold_task(0), world.hold_task(1));
    world.spawn(0..1);
    blocker.wait(1).unwrap();
    world.spawn(1..2);
    assert_eq!(waiter.wait(1).unwrap()[0].provider, "pb");

    drop(blocker);
    world.until("the subscription to be free", |record| record.finished() == 1);
    drop(waiter);
    world.settle();
    let record = world.record().task(1);
    assert!(record[0].started - world.record()[0].started >= Duration::from_secs(1));
    assert_eq!(record.last().unwrap().provider, "pa");
}

#[test]
fn a_standby_entry_takes_over_at_once_from_a_spent_plan() {
    let world = start(&with_standby(250_000));
    world.fail("pa", spent());
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);
}
