//! What each kind of failure does to the child and to the route.

use serde_json::json;
use yardmaster_testkit::{Call, DEEPSEEK, Fault, Provider, Reply, Usage};

use super::{scene, start};
use crate::words::{mentions, overloaded, priority, spent, workflow};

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
