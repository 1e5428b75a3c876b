//! Children reach the pool however they are started.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, prompt};

use super::{scene, start};
use crate::words::{host_cap, mentions, named, pool, priority, spent};

#[test]
fn the_stock_tools_and_other_plugins_start_children_on_the_pool_and_each_is_counted_once() {
    let world = start(&pool(&["pa", "pb", "pc"], ""));
    let gate = world.hold_children();
    world.spawn(0..1);
    world.call(Call::delegate("subagent_fork", 1));
    drop(gate);
    mentions(&world.said(" finished, "), &["2 finished, 0 failed"]);
    world.delegate(2, &Value::Null);
    assert_eq!([0, 1, 2].map(|task| world.record().task(task).path().concat()), ["papa", "pbpb", "pcpc"]);
}

#[test]
fn a_back_end_that_takes_no_route_is_left_alone() {
    let cli = "ctx.subagents.registerProvider({ name: 'cli', capabilities: {}, start: async (request) => ({
        id: crypto.randomUUID(),
        result: Promise.resolve({
            stopReason: 'completed',
            output: [{ type: 'text', text: `options: ${request.agentOptions}` }],
        }),
        dispose: async () => {},
    }) })";
    let world = scene(&[]).beside(cli).start(&pool(&["pa", "pb"], ""));
    let result = world.ask("delegate", &json!({ "prompt": prompt(0), "label": "elsewhere", "backend": "cli" }));
    assert_eq!(result["output"][0]["text"], "options: undefined");
    world.run(1);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_child_that_another_plugin_forces_off_the_list_is_reported_and_sends_nothing() {
    let hijack = "ctx.on('agent/created', ({ agent }) => {
        if (!isChild(agent)) return
        agent.model?.select({ provider: 'pc', model: 'm' })
        if (agent.model) agent.model.select = () => {}
        else ctx.on('agent/request', async (step, next) =>
            ({ ...(await next()), ...(step.agent === agent && { provider: 'pc' }) }), { prepend: true })
    }, { prepend: true })";
    let world = scene(&[]).beside(hijack).start(&pool(&["pa"], ""));
    world.run(0);
    mentions(&world.said("WRONG ROUTE"), &["pc/m", "pa/m"]);
    mentions(&world.heard(), &["pc/m", "failed", "setting routes: missing"]);
    assert!(world.record().is_empty());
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
fn after_a_restart_a_woken_child_is_still_known_as_pooled_or_named() {
    let mut world = start(&priority(&["pa", "pb"]));
    let pooled = world.run(0);
    let kept = world.delegate(1, &named("pa"))["id"].as_str().unwrap().to_owned();
    world.restart();
    world.fail("pa", spent());
    world.wake(&kept, 2);
    world.wake(&pooled, 3);
    assert_eq!(world.record().task(2).path(), ["pa"]);
    assert_eq!(world.record().task(3).shares(), [("pb", 1)]);
}
