//! A host, or another plugin, that does not do as it is told.

use serde_json::json;
use yardmaster_testkit::{Call, Fault, Provider, prompt};

use super::scene;
use crate::words::{mentions, omits, overloaded, pool, priority};

#[test]
fn a_wake_that_the_host_rolls_back_leaves_no_child_on_the_books() {
    let refuse_second = "let created = 0
        ctx.on('agent/created', ({ agent }) => {
            if (!isChild(agent) || ++created !== 1) return
            const dispose = ctx.on('agent/created', () => { dispose(); throw new Error('Not now.') })
        })";
    let mut world = scene(&[]).beside(refuse_second).start(&pool(&["pa"], ""));
    let child = world.run(0);
    mentions(&world.call(Call::new("send_message", json!({ "agent_id": child, "message": prompt(1) }))), &["rror"]);
    world.run(2);
    world.finish();
    assert_eq!(world.record().finished(), 2);
    // A receipt comes only when a session has no child left.
    assert_eq!(world.host.stderr().matches("2 finished, 0 failed").count(), 1);
}

#[test]
fn the_hosts_default_route_yields_to_the_pool_unless_a_call_names_it() {
    let body = "const route = { provider: 'pc', model: 'm' }
        ctx.get('subagentModelSelection').setting = route
        ctx.tools.register({
            name: 'pick', description: 'Starts a subagent on a named model.', parameters: { type: 'object' },
            output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
            execute: async ({ prompt, provider, model }, { agent, signal }) => (await ctx.subagents.startActivation({
                provider: 'spawn', label: 'picked', delivery: 'parent', signal, parent: agent,
                prompt: [{ type: 'text', text: prompt }], agentOptions: { provider, model },
            })).childId,
        })";
    let world = scene(&[]).beside(body).start(&pool(&["pa"], ""));
    world
        .call_all([Call::delegate("subagent", 0), Call::delegate("pick", 1).with("provider", "pc").with("model", "m")]);
    world.settle();
    world.edit("[]");
    world.run(2);
    assert_eq!([0, 1, 2].map(|task| world.record().task(task).path().concat()), ["papa", "pcpc", "pcpc"]);
}

#[test]
fn a_child_is_not_switched_to_a_window_that_the_host_would_refuse() {
    let small = Provider { context_window: 64_000, ..Provider::default() };
    let world = scene(&[("small", small)]).start(&priority(&["pa", "small", "pb"]));
    world.fail("pa", overloaded());
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);
    omits(&world.host.stderr(), &["refused a switch"]);
}

#[test]
fn of_the_new_failure_codes_only_a_content_filter_ends_a_child() {
    let world = scene(&[]).start(&priority(&["pa", "pb"]));
    for (words, task) in
        ["invalid tool arguments", "bad request headers", "The content was filtered"].into_iter().zip(0..)
    {
        world.command("/routes reset");
        world.fail("pa", Fault::status(400, words));
        world.run(task);
    }
    assert_eq!([0, 1, 2].map(|task| world.record().task(task).finished()), [1, 1, 0]);
    mentions(&world.heard(), &["CONTENT_REFUSED"]);
}
