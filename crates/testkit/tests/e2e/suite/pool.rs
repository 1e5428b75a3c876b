//! Where a new child starts.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, Provider};

use super::{scene, start};
use crate::words::{POOL, host_cap, mentions, pool, row, workflow};

#[test]
fn round_robin_splits_ten_children_evenly_each_with_its_entrys_effort() {
    let entries = "[{ model: m, reasoningEffort: high }, { provider: pb, model: m, reasoningEffort: low }]";
    let world = start(&(row(POOL, &format!("provider: pa, models: {entries}")) + &host_cap(10)));
    world.fan_out(0..10);
    let record = world.record();
    assert_eq!(record.shares(), [("pa", 5), ("pb", 5)]);
    assert_eq!(record.to("pa").efforts(), ["high"]);
    assert_eq!(record.to("pb").efforts(), ["low"]);
}

#[test]
fn random_draws_among_all_the_listed_routes_and_no_others() {
    let world = start(&pool(&["pa", "pb"], "strategy: random"));
    world.steps(1);
    world.fan_out(0..24);
    let record = world.record();
    std::assert_matches!(record.shares()[..], [("pa", a), ("pb", b)] if a + b == 24);
}

#[test]
fn a_single_model_may_have_a_slash_in_its_id() {
    let router = Provider { models: vec!["vendor/big".into()], ..Provider::default().efforts(&["high"]) };
    let world =
        scene(&[("router", router)]).start(&row(POOL, "provider: router, model: vendor/big, reasoningEffort: high"));
    world.run(0);
    let last = &world.record()[1];
    assert_eq!((&*last.provider, &*last.model, last.effort.as_deref()), ("router", "vendor/big", Some("high")));
}

#[test]
fn the_sections_effort_goes_only_to_models_that_offer_it() {
    let world = scene(&[("plain", Provider::default())]).start(&pool(&["pa", "plain"], "reasoningEffort: high"));
    world.fan_out(0..2);
    let record = world.record();
    assert_eq!(record.shares(), [("pa", 1), ("plain", 1)]);
    assert_eq!(record.to("pa").efforts(), ["high"]);
    assert_eq!(record.to("plain").efforts(), ["default"]);
}

#[test]
fn forks_workflows_and_other_plugins_go_through_the_pool() {
    let world = start(&pool(&["pa"], ""));
    world.call(Call::delegate("subagent_fork", 0));
    mentions(&world.call(workflow(1, "{}")), &["Finished task 1."]);
    assert_eq!(world.delegate(2, &Value::Null)["stopReason"], "completed");
    world.settle();
    assert_eq!(world.record().path(), ["pa"; 6]);
}

#[test]
fn forks_can_be_left_on_the_parents_route() {
    let world = start(&pool(&["pa"], "applyToForkChildren: false"));
    world.call_all([Call::delegate("subagent_fork", 0), Call::delegate("subagent", 1)]);
    world.settle();
    assert_eq!(world.record().task(0).path(), ["root"; 2]);
    assert_eq!(world.record().task(1).path(), ["pa"; 2]);
}

#[test]
fn a_caller_that_names_only_a_token_cap_keeps_it_on_the_pools_route() {
    let world = start(&pool(&["pa"], ""));
    world.delegate(0, &json!({ "maxTokens": 777 }));
    let record = world.record();
    assert_eq!(record.path(), ["pa"; 2]);
    assert!(record.iter().all(|request| request.max_tokens == Some(777)));
}

#[test]
fn an_incomplete_section_leaves_children_on_the_parents_route_with_one_warning() {
    let mut world = start(&row(POOL, "model: m"));
    world.fan_out(0..3);
    world.finish();
    assert_eq!(world.record().shares(), [("root", 3)]);
    let stderr = world.host.stderr();
    assert_eq!(stderr.lines().filter(|line| line.contains(POOL) && line.contains("provider")).count(), 1);
}

#[test]
fn a_section_in_settings_yaml_applies_to_the_very_first_task() {
    let scene = scene(&[]);
    scene.home.settings("subagent-default-model:\n  provider: pb\n  model: m\n").unwrap();
    let world = scene.start("[]");
    world.fan_out(0..2);
    assert_eq!(world.record().shares(), [("pb", 2)]);
}

#[test]
fn entries_that_the_host_cannot_serve_are_skipped_with_a_warning() {
    let entries = "{ provider: absent, model: m }, { provider: pa, model: m, reasoningEffort: extreme }";
    let world = start(&row(POOL, &format!("models: [{entries}, {{ provider: pb, model: m }}]")));
    world.fan_out(0..3);
    assert_eq!(world.record().path(), ["pb"; 6]);
    world.said("absent");
    world.said("extreme");
    mentions(&world.command("/routes"), &["absent/m"]);
}

#[test]
fn children_are_refused_when_the_host_can_serve_no_entry() {
    let world = start(&pool(&["absent"], ""));
    mentions(&world.call(Call::delegate("subagent", 0)), &["absent"]);
    assert!(world.record().is_empty());
}
