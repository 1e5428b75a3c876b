//! Who may use which policy, and that there is no way round.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, Gate, Request};

use super::routed::start_routed;
use super::{scene, start};
use crate::words::{POLICIES, ROUTED, mentions, omits, routed, row, workflow};
use crate::world::World;

/// Starts task 0 on `policy`, and holds each of its requests.
fn puppet(world: &World, policy: &str) -> Gate {
    let gate = world.hold_task(0);
    world.begin([routed(0, policy, "high")]);
    gate.wait(1).unwrap();
    gate
}

fn menu(request: &Request) -> String {
    request.tool("routed_subagent").map(|tool| format!("{}\n{}", tool.description, tool.schema)).unwrap_or_default()
}

fn only_policy_on(provider: &str) -> Value {
    json!({ "rootModels": ["quick"], "models": { "quick": { "provider": provider, "model": "m", "reasoningEfforts": ["low"] } } })
}

#[test]
fn each_caller_is_shown_and_held_to_its_own_menu() {
    let world = start_routed();
    mentions(&menu(&world.main()), &["quick", "Look-ups.", "deep"]);
    omits(&menu(&world.main()), &["helper", "Errands."]);

    let child = puppet(&world, "deep");
    let shown = menu(&child.wait(1).unwrap()[0]);
    mentions(&shown, &["deep", "helper", "Errands."]);
    omits(&shown, &["quick", "Look-ups."]);
    mentions(&world.call_as(&child, routed(1, "quick", "low")), &["helper"]);
    mentions(&world.call_as(&child, routed(2, "helper", "low")), &["Finished task 2."]);
    assert_eq!(world.record().only(|request| request.task != Some(0)).path(), ["pc"; 2]);
}

#[test]
fn delegation_stops_at_max_depth() {
    let world = start_routed();
    let (child, grandchild) = (puppet(&world, "deep"), world.hold_task(1));
    let calls = yardmaster_testkit::Reply::calls([routed(1, "deep", "high")]);
    world.providers.answer(&child.wait(1).unwrap()[0], calls);
    assert_eq!(menu(&grandchild.wait(1).unwrap()[0]), "");
    world.call_as(&grandchild, routed(2, "helper", "low"));
    assert!(world.record().task(2).is_empty());
}

#[test]
fn a_child_with_no_spawnable_models_or_no_policy_may_start_nothing() {
    let world = start_routed();
    let untracked = world.hold_task(1);
    world.spawn(1..2);
    for child in [untracked, puppet(&world, "quick")] {
        assert_eq!(menu(&child.wait(1).unwrap()[0]), "");
        world.call_as(&child, routed(2, "quick", "low"));
    }
    assert!(world.record().task(2).is_empty());
}

#[test]
fn a_routed_child_cannot_delegate_by_any_other_tool() {
    let world = start(&(row(ROUTED, POLICIES) + &row("subagent", "maxDepth: 5")));
    let child = puppet(&world, "deep");
    for call in [
        workflow(1, "{ provider: 'pc', model: 'm' }"),
        Call::delegate("subagent", 1),
        Call::delegate("subagent_fork", 1),
    ] {
        assert!(child.wait(1).unwrap()[0].tool(&call.tool).is_none(), "{} is offered", call.tool);
        world.call_as(&child, call);
    }
    assert_eq!(world.ask("children", &Value::Null).as_array().unwrap().len(), 1);
    assert!(world.record().task(1).is_empty());
}

#[test]
fn an_edit_revokes_a_running_childs_right_to_delegate_and_leaves_its_route() {
    let world = start_routed();
    let child = puppet(&world, "deep");
    world.edit(&row(ROUTED, &POLICIES.replace("provider: pb", "provider: pa")));
    world.call_as(&child, routed(1, "helper", "low"));
    world.call_as(&child, workflow(1, "{}"));
    drop(child);
    mentions(&world.result(), &["Finished task 0."]);
    assert_eq!(world.record().path(), ["pb"; 3]);
}

#[test]
fn an_edit_between_the_check_and_the_start_never_starts_a_child_on_the_old_policy() {
    let mut scene = scene(&[]);
    scene.home.plugin("slow-check", include_str!("../../../plugins/slow-check.mjs")).unwrap();
    let world = scene.start(&row(ROUTED, POLICIES));
    world.command("/slow-check hold");
    world.begin([routed(0, "quick", "low")]);
    world.said("slow-check: holding");
    world.save(ROUTED, &only_policy_on("pc")).unwrap();
    world.command("/slow-check release");
    world.main();
    assert!(world.record().to("pa").is_empty());
    mentions(&world.call(routed(1, "quick", "low")), &["pc", "Finished task 1."]);
}

#[test]
fn a_routed_child_woken_before_or_after_a_restart_keeps_its_cap_and_its_limits() {
    let mut world = start_routed();
    let first = puppet(&world, "quick");
    let child = world.ask("children", &Value::Null)[0].as_str().unwrap().to_owned();
    drop(first);
    world.main();
    world.wake(&child, 1);
    world.restart();

    let woken = world.hold_task(2);
    world.call(Call::new("send_message", json!({ "agent_id": child, "message": yardmaster_testkit::prompt(2) })));
    world.call_as(&woken, workflow(3, "{ provider: 'pc', model: 'm' }"));
    drop(woken);
    world.settle();
    let record = world.record();
    assert_eq!((record.path(), record.efforts()), (vec!["pa"; 6], vec!["high"]));
    assert!(record.iter().all(|request| request.max_tokens == Some(1234)));
}
