//! Who may use which policy, and that there is no way round.

use serde_json::{Value, json};
use yardmaster_testkit::Request;

use super::routed::start_routed;
use super::scene;
use crate::words::{POLICIES, ROUTED, mentions, omits, routed, row, workflow};

fn menu(request: &Request) -> String {
    request.tool("routed_subagent").map_or_default(|tool| format!("{}\n{}", tool.description, tool.schema))
}

fn only_policy_on(provider: &str) -> Value {
    json!({ "rootModels": ["quick"], "models": { "quick": { "provider": provider, "model": "m", "reasoningEfforts": ["low"] } } })
}

#[test]
fn each_caller_is_shown_and_held_to_its_own_menu() {
    let world = start_routed();
    mentions(&menu(&world.main()), &["quick", "Look-ups.", "deep"]);
    omits(&menu(&world.main()), &["helper", "Errands."]);

    let child = world.puppet("deep");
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
    let (child, grandchild) = (world.puppet("deep"), world.hold_task(1));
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
    for child in [untracked, world.puppet("quick")] {
        assert_eq!(menu(&child.wait(1).unwrap()[0]), "");
        world.call_as(&child, routed(2, "quick", "low"));
    }
    assert!(world.record().task(2).is_empty());
}

#[test]
fn an_edit_revokes_a_running_childs_right_to_delegate_and_leaves_its_route() {
    let world = start_routed();
    let child = world.puppet("deep");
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
