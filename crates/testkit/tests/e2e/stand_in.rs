//! The stand-in for newer hosts must really refuse what they refuse, or half the suite proves nothing.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, Contract, Template, prompt};

use crate::world::{Scene, World};

fn host_with(contract: Contract, listener: &str) -> World {
    let mut scene = Scene::new(&Template::bare("headless").unwrap(), contract, &[]);
    let source = format!(
        "const isChild = (agent) => agent.session.header.origin === 'subagent'
         export const inject = ['subagents']
         export function apply(ctx) {{ {listener} }}"
    );
    scene.home.plugin("subject", &source).unwrap();
    scene.start("[]")
}

#[test]
fn only_the_installed_host_lets_a_request_hook_change_the_route() {
    let reroute = "ctx.on('agent/request', async ({ agent }, next) =>
        isChild(agent) ? { ...(await next()), provider: 'pa' } : next())";
    for (contract, path) in [(Contract::Installed, &["pa", "pa"][..]), (Contract::Newer, &[])] {
        let world = host_with(contract, reroute);
        world.run(0);
        assert_eq!(world.record().path(), path);
    }
}

#[test]
fn a_selection_takes_effect_at_the_next_step_and_survives_a_wake() {
    let select = "ctx.on('agent/pre-step', ({ agent, turn }, next) => {
        if (isChild(agent) && turn === 1) agent.model.select({ provider: 'pa', model: 'm' })
        return next()
    })";
    let world = host_with(Contract::Newer, select);
    let child = world.run(0);
    world.wake(&child, 1);
    assert_eq!(world.record().path(), ["root", "pa", "pa", "pa"]);
}

#[test]
fn a_wrapper_gets_flat_specs_and_may_pass_on_nothing_else() {
    let nest = "const service = ctx.subagents[Symbol.for('cordis.original')]
        const inner = service.startActivation
        service.startActivation = function (spec) {
            console.error(`got ${'request' in spec ? 'nested' : 'flat'} spec`)
            return inner.call(this, { ...spec, request: spec })
        }";
    let world = host_with(Contract::Newer, nest);
    assert!(world.call(Call::delegate("subagent", 0)).contains("takes a flat spec"));
    assert_eq!(world.said(" spec"), "got flat spec");
}

#[test]
fn a_fork_ignores_its_agent_options() {
    let world = host_with(Contract::Newer, "");
    let options: Value = json!({ "provider": "pa", "model": "m" });
    world.ask("delegate", &json!({ "prompt": prompt(0), "label": "fork", "backend": "fork", "agentOptions": options }));
    world.delegate(1, &options);
    assert_eq!(world.record().path(), ["root", "root", "pa", "pa"]);
}
