//! The allowlisted tool is offered, runs its children, and holds them to their policy.

use serde_json::{Value, json};
use yardmaster_testkit::Call;

use super::start;
use crate::words::{POLICIES, ROUTED, job_in, mentions, omits, only, overloaded, pool, routed, row, spent, workflow};

#[test]
fn fallbacks_are_tried_in_order_with_the_same_cap_and_never_the_default_pool() {
    let fallbacks = "[{ provider: absent, model: m }, { provider: pb, model: m }, { provider: pc, model: m, reasoningEffort: low }]";
    let policy = format!("provider: pa, reasoningEfforts: [high], maxTokens: 1234, fallbacks: {fallbacks}");
    let world = start(&(only(&policy, "") + &pool(&["root"], "")));
    world.fail("pa", overloaded());
    world.fail("pb", spent());
    mentions(&world.call(routed(0, "only", "high")), &["pc", "Finished task 0."]);
    let record = world.record();
    assert_eq!(record.path(), ["pa", "pb", "pc", "pc"]);
    assert_eq!((record.to("pb").efforts(), record.to("pc").efforts()), (vec!["high"], vec!["low"]));
    assert!(record.iter().all(|request| request.max_tokens == Some(1234)));
}

#[test]
fn a_background_run_is_a_job_whose_output_is_the_answer() {
    let world = start(&row(ROUTED, POLICIES));
    let gate = world.hold_children();
    let started = world.call(routed(0, "deep", "high").with("run_in_background", true));
    mentions(&started, &["deep", "pb", "high"]);
    drop(gate);
    let output = world.call(Call::new("job_output", json!({ "job_id": job_in(&started), "wait": true })));
    mentions(&output, &["Finished task 0.", "pb"]);
}

#[test]
fn an_edit_renames_the_tool_and_a_name_that_is_taken_leaves_the_old_tool_in_place() {
    let policy = "provider: pa, reasoningEfforts: [low]";
    let world = start(&only(policy, ""));
    world.edit(&only(policy, "toolName: hand_off"));
    let call = |task| Call { tool: "hand_off".into(), ..routed(task, "only", "low") };
    world.heard();
    assert!(world.main().tool("routed_subagent").is_none());
    mentions(&world.call(call(0)), &["Finished task 0."]);

    world.home.patch(&only(policy, "toolName: bash")).unwrap();
    mentions(&world.said("toolName"), &["bash"]);
    mentions(&world.call(call(1)), &["Finished task 1."]);
    omits(&world.main().tool("bash").unwrap().schema, &["reasoning_effort"]);
}

#[test]
fn a_routed_child_cannot_delegate_by_any_other_tool() {
    let world = start(&(row(ROUTED, POLICIES) + &row("subagent", "maxDepth: 5")));
    let child = world.puppet("deep");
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
fn a_routed_child_woken_before_or_after_a_restart_keeps_its_cap_and_its_limits() {
    let mut world = start(&row(ROUTED, POLICIES));
    let first = world.puppet("quick");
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
