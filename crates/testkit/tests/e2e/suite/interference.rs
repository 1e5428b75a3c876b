//! A host, or another plugin, that does not do as it is told.

use serde_json::json;
use yardmaster_testkit::{Call, Contract, prompt};

use super::scene;
use crate::words::{mentions, overloaded, pool, priority};
use crate::world::World;

fn start_beside(listener: &str, patch: &str) -> World {
    let source = format!(
        "import {{ LlmError }} from '@deepseek-ai/dsh-llm'
         const isChild = (agent) => agent.session.header.origin === 'subagent'
         export const inject = ['subagents']
         export function apply(ctx) {{ {listener} }}"
    );
    let mut scene = scene(&[]);
    scene.home.plugin("other", &source).unwrap();
    scene.start(patch)
}

#[test]
fn a_child_that_another_plugin_forces_off_the_list_is_reported_loudly_and_sends_nothing() {
    let hijack = match super::super::CONTRACT {
        Contract::Installed => {
            "ctx.on('agent/created', ({ agent }) => { if (isChild(agent)) ctx.on('agent/request',
                async (step, next) => ({ ...(await next()), ...(step.agent === agent && { provider: 'pc' }) }),
                { prepend: true }) })"
        }
        Contract::Newer => {
            "ctx.on('agent/created', ({ agent }) => { if (isChild(agent)) {
                agent.model.select({ provider: 'pc', model: 'm' })
                agent.model.select = () => {}
            } }, { prepend: true })"
        }
    };
    let world = start_beside(hijack, &pool(&["pa"], ""));
    world.run(0);
    mentions(&world.said("WRONG ROUTE"), &["pc/m", "pa/m"]);
    mentions(&world.heard(), &["pc/m", "failed"]);
    assert!(world.record().is_empty());
}

#[test]
fn a_spec_of_neither_shape_is_reported_loudly() {
    let reshape = "ctx.on('agent/created', () => void ctx.subagents
        .startActivation({ provider: 'spawn', task: {}, signal: new AbortController().signal }).catch(() => {}))";
    start_beside(reshape, &pool(&["pa"], "")).said("THIS HOST IS NOT SUPPORTED");
}

#[test]
fn a_wake_that_the_host_rolls_back_leaves_no_child_on_the_books() {
    let refuse_second = "let created = 0
        ctx.on('agent/created', ({ agent }) => {
            if (!isChild(agent) || ++created !== 1) return
            const dispose = ctx.on('agent/created', () => { dispose(); throw new Error('Not now.') })
        })";
    let mut world = start_beside(refuse_second, &pool(&["pa"], ""));
    let child = world.run(0);
    mentions(&world.call(Call::new("send_message", json!({ "agent_id": child, "message": prompt(1) }))), &["rror"]);
    world.run(2);
    world.finish();
    assert_eq!(world.record().finished(), 2);
    // A receipt comes only when a session has no child left.
    assert_eq!(world.host.stderr().matches("1 finished, 0 failed").count(), 2);
}

#[test]
fn a_child_goes_on_elsewhere_when_the_host_cannot_switch_it_to_a_route() {
    // Only newer hosts name the step's route here, and only they can fail a switch.
    let too_small = "ctx.on('agent/pre-step', ({ modelSelection }, next) => {
        if (modelSelection?.provider !== 'pb') return next()
        throw new LlmError('Cannot switch', 'MODEL_SWITCH_COMPACTION_FAILED')
    })";
    let world = start_beside(too_small, &priority(&["pa", "pb", "pc"]));
    world.fail("pa", overloaded());
    world.run(0);
    let refuge = if super::super::CONTRACT == Contract::Newer { "pc" } else { "pb" };
    assert_eq!(world.record().shares(), [(refuge, 1)]);
    mentions(&world.heard(), &["Finished task 0."]);
}
