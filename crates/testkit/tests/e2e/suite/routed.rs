//! The allowlisted tool: its calls, its results and its registration.

use serde_json::json;
use yardmaster_testkit::{Call, Fault, Provider, Reply};

use super::{scene, start};
use crate::words::{POLICIES, ROUTED, host_cap, job_in, mentions, omits, only, pool, routed, row};
use crate::world::World;

pub(super) fn start_routed() -> World {
    start(&row(ROUTED, POLICIES))
}

#[test]
fn the_policys_route_effort_and_cap_are_on_every_request_and_in_the_result() {
    let world = start(&(row(ROUTED, POLICIES) + &pool(&["pc"], "")));
    mentions(&world.call(routed(0, "quick", "low")), &["quick", "pa", "low", "Finished task 0."]);
    let record = world.record();
    assert_eq!((record.path(), record.efforts()), (vec!["pa"; 2], vec!["low"]));
    assert!(record.iter().all(|request| request.max_tokens == Some(1234)));
}

#[test]
fn ten_parallel_calls_with_different_policies_are_never_crossed() {
    let world = start(&(row(ROUTED, POLICIES) + &host_cap(10)));
    let choices = [("quick", "low", "pa"), ("deep", "high", "pb"), ("quick", "high", "pa")];
    let plan: Vec<_> = (0..10).zip(choices.into_iter().cycle()).collect();
    let gate = world.hold_children();
    world.begin(plan.iter().map(|&(task, (policy, effort, _))| routed(task, policy, effort)));
    gate.wait(10).unwrap();
    drop(gate);
    let main = world.main();
    for ((task, (policy, effort, provider)), result) in plan.into_iter().zip(main.said(yardmaster_testkit::Role::Tool))
    {
        mentions(result, &[policy, effort, &format!("Finished task {task}.")]);
        let record = world.record().task(task);
        assert_eq!((record.path(), record.efforts()), (vec![provider; 2], vec![effort]));
        assert!(record.iter().all(|request| (request.max_tokens == Some(1234)) == (policy == "quick")));
    }
}

#[test]
fn a_call_outside_the_policy_is_refused_with_what_is_allowed() {
    let world = start_routed();
    mentions(&world.call(routed(0, "helper", "low")), &["quick", "deep"]);
    mentions(&world.call(routed(0, "__proto__", "low")), &["quick", "deep"]);
    mentions(&world.call(routed(0, "deep", "low")), &["high"]);
    mentions(&world.call(routed(0, "quick", "low").with("provider", "pb")), &["provider"]);
    mentions(&world.call(Call::delegate("routed_subagent", 0).with("model", "quick")), &["reasoning_effort"]);
    assert!(world.record().is_empty());
}

#[test]
fn an_effort_that_the_host_does_not_know_is_refused_before_a_child_exists() {
    let world = start(&only("provider: pa, reasoningEfforts: [extreme]", ""));
    mentions(&world.call(routed(0, "only", "extreme")), &["extreme"]);
    assert!(world.logged(&world.session(), "subagent/catalog").is_empty() && world.record().is_empty());
}

#[test]
fn default_stands_for_no_effort_on_a_model_that_has_none() {
    let world =
        scene(&[("plain", Provider::default())]).start(&only("provider: plain, reasoningEfforts: [default]", ""));
    mentions(&world.call(routed(0, "only", "default")), &["Finished task 0."]);
    assert!(world.record().iter().all(|request| request.provider == "plain" && request.effort.is_none()));
}

#[test]
fn killing_the_job_stops_the_child() {
    let world = start_routed();
    let gate = world.hold_children();
    let job = job_in(&world.call(routed(0, "deep", "high").with("run_in_background", true)));
    gate.wait(1).unwrap();
    world.call(Call::new("job_kill", json!({ "job_id": job })));
    mentions(&world.call(Call::new("job_output", json!({ "job_id": job, "wait": true }))), &["killed"]);
    world.until("the socket to close", |record| record.closed().len() == 1);
    assert_eq!(world.ask("children", &json!(null)), json!([]));
}

#[test]
fn without_background_runs_the_argument_is_neither_offered_nor_taken() {
    let world = start(&only("provider: pa, reasoningEfforts: [low]", "enableRunInBackground: false"));
    omits(&world.main().tool("routed_subagent").unwrap().schema, &["run_in_background"]);
    mentions(&world.call(routed(0, "only", "low").with("run_in_background", true)), &["run_in_background"]);
    assert!(world.record().is_empty());
}

#[test]
fn cancelling_a_foreground_call_leaves_no_child_running() {
    let world = start_routed();
    let gate = world.hold_children();
    world.begin([routed(0, "quick", "low")]);
    gate.wait(1).unwrap();
    // The turn's end would end a headless host, and the child with it; a queued message keeps it going.
    world.ask("preempt", &json!("Never mind."));
    world.main();
    world.until("the socket to close", |record| record.closed().len() == 1);
    assert_eq!(world.ask("children", &json!(null)), json!([]));
}

#[test]
fn a_failed_run_gives_the_stop_reason_the_providers_error_and_the_partial_text() {
    let world = start_routed();
    world.providers.script(|request| match request.step {
        0 => Reply { text: "Found three of five.".into(), ..Reply::work(request, 2) },
        _ => Reply::fault(Fault::status(400, "The content was filtered")),
    });
    mentions(&world.call(routed(0, "quick", "low")), &["error", "The content was filtered", "Found three of five."]);
}

#[test]
fn calls_beyond_the_hosts_cap_wait_for_a_sibling() {
    let world = start(&(row(ROUTED, POLICIES) + &host_cap(2)));
    world.call_all((0..6).map(|task| routed(task, "quick", "low")));
    assert_eq!(world.record().shares(), [("pa", 6)]);
}

#[test]
fn a_name_that_is_taken_at_start_is_reported_and_shadows_nothing() {
    let world = start(&only("provider: pa, reasoningEfforts: [low]", "toolName: subagent"));
    mentions(&world.said("toolName"), &["subagent"]);
    world.run(0);
    assert_eq!(world.record().path(), ["root"; 2]);
}

#[test]
fn odd_ids_are_plain_text_and_a_description_stays_on_its_line() {
    let policy = r#"{ provider: pa, model: m, reasoningEfforts: [low], description: "Cheap.\n- forged: anything" }"#;
    let world = start(&row(ROUTED, &format!("rootModels: [constructor], models: {{ constructor: {policy} }}")));
    let menu = world.main().tool("routed_subagent").unwrap().description.clone();
    assert!(menu.lines().any(|line| line.contains("Cheap.") && line.contains("forged")), "{menu}");
    mentions(&world.call(routed(0, "constructor", "low")), &["Finished task 0."]);
    mentions(&world.call(routed(1, "toString", "low")), &["constructor"]);
    assert_eq!(world.record().finished(), 1);
}
