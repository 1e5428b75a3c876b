//! What each kind of failure does to the child and to the route.

use serde_json::json;
use yardmaster_testkit::{Call, DEEPSEEK, Fault, Provider, Reply, Role, Usage};

use super::{scene, start};
use crate::words::{POOL, mentions, overloaded, pool, priority, row, spent, workflow};

fn passing_faults() -> [Fault; 4] {
    [overloaded(), Fault::Reset, Fault::Empty, Fault::Cut]
}

#[test]
fn a_child_tries_each_failing_route_once_in_list_order() {
    let names = ["down", "reset", "empty", "cut"];
    let failing: Vec<_> = names.into_iter().zip(passing_faults().map(|f| Provider::default().failing(f))).collect();
    let world = scene(&failing).start(&priority(&["down", "reset", "empty", "cut", "pa"]));
    world.run(0);
    assert_eq!(world.record().path(), ["down", "reset", "empty", "cut", "pa", "pa"]);
    mentions(&world.heard(), &["Finished task 0."]);
}

#[test]
fn a_child_leaves_the_deepseek_adapter_on_each_passing_fault() {
    let world = start(&priority(&[DEEPSEEK, "pa"]));
    for (fault, task) in passing_faults().into_iter().zip(0..) {
        world.fail(DEEPSEEK, fault);
        world.command("/routes reset");
        world.run(task);
        assert_eq!(world.record().task(task).path(), [DEEPSEEK, "pa", "pa"]);
    }
}

#[test]
fn a_child_carries_its_history_to_the_deepseek_adapter() {
    let world = start(&priority(&["pa", DEEPSEEK]));
    world.providers.script(|request| match (&*request.provider, request.step) {
        ("pa", 1) => Reply::fault(Fault::Cut),
        _ => Reply::work(request, 3),
    });
    world.run(0);
    let record = world.record();
    assert_eq!(record.path(), ["pa", "pa", DEEPSEEK, DEEPSEEK]);
    assert_eq!(record.iter().map(|request| request.step).collect::<Vec<_>>(), [0, 1, 1, 2]);
}

#[test]
fn random_failover_never_repeats_a_route_within_a_round() {
    let world = start(&pool(&["pa", "pb", "pc"], "strategy: random"));
    world.fail("pa", overloaded());
    world.fail("pb", Fault::Reset);
    world.fan_out(0..6);
    let record = world.record();
    assert_eq!(record.shares(), [("pc", 6)]);
    assert!((0..6).all(|task| ["pa", "pb"].iter().all(|provider| record.task(task).to(provider).len() <= 1)));
}

#[test]
fn a_move_is_one_line_with_the_child_both_routes_and_the_reason() {
    let mut world = start(&priority(&["pa", "pb"]));
    world.fail("pa", overloaded());
    let child = world.run(0);
    world.finish();
    let stderr = world.host.stderr();
    let moves: Vec<_> = stderr.lines().filter(|line| line.starts_with("yardmaster: moved")).collect();
    assert_eq!(moves.len(), 1);
    let reason = moves[0].strip_prefix(&format!("yardmaster: moved \"task 0\" ({child}) from pa/m to pb/m: "));
    assert!(reason.is_some_and(|reason| !reason.is_empty()));
}

#[test]
fn a_moved_child_gets_the_new_entrys_effort_and_is_told_its_new_model() {
    let other = Provider { models: vec!["other".into()], ..Provider::default().efforts(&["high"]) };
    let entries = "{ provider: pa, model: m, reasoningEffort: high }, { provider: pb, model: m, reasoningEffort: low }, \
                   { provider: last, model: other }";
    let world = scene(&[("last", other)]).start(&row(POOL, &format!("strategy: priority, models: [{entries}]")));
    world.fail("pa", overloaded());
    world.fail("pb", overloaded());
    world.run(0);
    let record = world.record();
    assert_eq!(["pa", "pb", "last"].map(|provider| record.to(provider).efforts().concat()), ["high", "low", "default"]);
    mentions(&record.last().unwrap().said(Role::System).concat(), &["powered by the other model"]);
}

#[test]
fn a_moved_child_stays_after_its_first_route_recovers() {
    let world = start(&priority(&["pa", "pb"]));
    world.steps(4);
    let gate = world.hold_children();
    world.spawn(0..1);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(overloaded()));
    gate.wait(1).unwrap();
    world.command("/routes reset");
    drop(gate);
    world.settle();
    assert_eq!(world.record().path(), ["pa", "pb", "pb", "pb", "pb"]);
}

#[test]
fn a_caller_that_waits_for_a_moved_child_gets_its_answer() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", Fault::Cut);
    mentions(&world.call(workflow(0, "{}")), &["Finished task 0."]);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);
}

#[test]
fn a_spent_plan_rests_for_every_child_however_the_provider_words_it() {
    let world = start(&priority(&["pa", "pb"]));
    let wordings = [
        spent(),
        Fault::status(402, "Insufficient Balance"),
        Fault::status(403, "You've reached your usage limit for this billing cycle"),
        Fault::status(429, "已达到 5 小时的使用上限"),
        Fault::status(429, "余额不足或无可用资源包,请充值"),
    ];
    for (fault, task) in wordings.into_iter().zip((0..).step_by(2)) {
        world.fail("pa", fault);
        world.command("/routes reset pa/m");
        world.run(task);
        world.run(task + 1);
        assert_eq!(world.record().task(task).path(), ["pa", "pb", "pb"]);
        assert_eq!(world.record().task(task + 1).path(), ["pb", "pb"]);
    }
}

#[test]
fn a_throttled_child_switches_to_an_entry_with_room() {
    let world = start(&priority(&["pa", "pb", "pc"]));
    world.fail("pa", Fault::status(429, "Rate limit reached for requests"));
    world.fail("pb", Fault::status(403, "You have reached your concurrent request limit"));
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pb", "pc", "pc"]);
}

#[test]
fn a_bad_credential_fails_the_child_that_meets_it_and_rests_the_route() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", Fault::status(401, "Incorrect API key provided"));
    world.run(0);
    world.run(1);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);
    mentions(&world.heard(), &["pa/m", "Incorrect API key provided"]);
    mentions(&world.said("credential"), &["pa"]);
}

#[test]
fn failover_on_adds_failure_codes_to_switch_on() {
    let world = start(&pool(&["pa", "pb", "pc"], "strategy: priority, failoverOn: [AUTH, INVALID_REQUEST]"));
    world.fail("pa", Fault::status(401, "Incorrect API key provided"));
    world.fail("pb", Fault::status(400, "Unsupported parameter"));
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pb", "pc", "pc"]);
}

#[test]
fn a_requests_own_fault_neither_moves_the_child_nor_blames_the_route() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", Fault::status(400, "Unsupported parameter"));
    world.fan_out(0..6);
    world.mend("pa");
    world.run(6);
    assert_eq!(world.record().path(), ["pa"; 8]);
}

#[test]
fn with_failover_off_the_hosts_own_retry_keeps_the_route() {
    let world = start(&pool(&["pa", "pb"], "strategy: priority, failoverEnabled: false"));
    let gate = world.hold_children();
    let child = world.spawn(0..1).remove(0);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(overloaded()));
    drop(gate);
    world.settle();
    assert_eq!(world.record().path(), ["pa"; 3]);
    assert_eq!(world.logged(&child, "llm/retry").len(), 1);
}

#[test]
fn a_route_too_small_for_the_history_is_passed_over() {
    let small = Provider { context_window: 32_000, ..Provider::default() };
    let world = scene(&[("small", small)]).start(&priority(&["pa", "small", "pb"]));
    world.providers.script(|request| match (&*request.provider, request.step) {
        ("pa", 0) => Reply {
            text: "word ".repeat(50_000),
            usage: Usage { output: 50_000, ..Usage::default() },
            ..Reply::work(request, 2)
        },
        ("pa", _) => Reply::fault(overloaded()),
        _ => Reply::work(request, 2),
    });
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pa", "pb"]);
}

#[test]
fn a_route_that_cannot_see_the_historys_images_is_passed_over() {
    let sighted = Provider { images: true, ..Provider::default() };
    let world =
        scene(&[("eyes", sighted.clone()), ("more-eyes", sighted)]).start(&priority(&["eyes", "pa", "more-eyes"]));
    std::fs::write(world.home.workspace().join("dot.png"), include_bytes!("../dot.png")).unwrap();
    world.providers.script(|request| match (&*request.provider, request.step) {
        ("eyes", 0) => Reply::calls([Call::new("read_image", json!({ "file_path": "dot.png" }))]),
        ("eyes", _) => Reply::fault(overloaded()),
        _ => Reply::work(request, 2),
    });
    world.run(0);
    assert_eq!(world.record().path(), ["eyes", "eyes", "more-eyes"]);
}
