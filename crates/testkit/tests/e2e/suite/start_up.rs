//! The core starts when it is first needed, or when the host is idle.

use serde_json::Value;

use super::{scene, start};
use crate::{
    words::{POLICIES, ROUTED, limits, mentions, omits, pool, routed, row},
    world::World,
};

/// A host that is never idle, so that only need starts the core.
fn start_busy(patch: &str) -> World {
    scene(&[]).beside("const spin = () => setImmediate(spin); spin()").start(patch)
}

#[test]
fn a_pool_s_first_request_goes_out_before_the_core_is_loaded_and_still_counts() {
    let plan = limits("providers: { root: { plan: { windows: [{ every: 5h, requests: 10 }] } } }");
    let world = start_busy(&(pool(&["pa"], "") + &plan));
    assert_eq!(world.ask("core", &Value::Null), 0);

    world.heard();
    assert_ne!(world.ask("core", &Value::Null), 0);
    mentions(&world.command("/routes"), &["1 of 10 used"]);
    world.run(0);
    assert_eq!(world.record().task(0).path(), ["pa"; 2]);
}

#[test]
fn the_first_request_has_the_same_tool_as_later_ones() {
    let world = start_busy(&row(ROUTED, POLICIES));
    let first = world.main();
    mentions(&world.call(routed(0, "quick", "low")), &["Finished task 0."]);
    assert!(first.tool("routed_subagent").is_some());
    assert_eq!(first.tool("routed_subagent"), world.main().tool("routed_subagent"));
}

#[test]
fn a_name_that_is_taken_is_one_problem_and_hides_no_tool() {
    let world = start_busy(&row(ROUTED, &format!("toolName: job_list, {POLICIES}")));
    omits(&world.main().tool("job_list").unwrap().description, &["quick"]);
    mentions(&world.said("toolName"), &["job_list"]);
    omits(&world.command("/routes check"), &["could not be registered"]);
}

#[test]
fn an_idle_host_reports_a_mistake_unasked() {
    start(&pool(&["pa"], "stratgy: random")).said("did you mean strategy?");
}
