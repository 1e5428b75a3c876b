//! The stand-ins must really take away what the newer hosts do, or the contract proves nothing on them.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, Generation, Provider, Template, prompt};

use crate::words::{mentions, overloaded};
use crate::world::{Scene, World};

fn host_with(generation: Generation, body: &str) -> World {
    let small = Provider { context_window: 64_000, ..Provider::default() };
    Scene::new(&Template::bare("headless").unwrap(), generation, &[("small", small)]).beside(body).start("[]")
}

#[test]
fn each_generation_takes_more_away_from_plugins() {
    let survey = "const has = new Set()
        const test = (name, probe) => { try { if (probe()) has.add(name) } catch {} }
        ctx.on('system-prompt/assemble', (draft, _, next) => { test('promptTools', () => draft.tools); return next() })
        ctx.on('agent/request-error', (_, next) => { has.add('requestError'); return next() }, { prepend: true })
        ctx.on('internal/config', function (_, next) { test('configThis', () => this.uid); return next() }, { global: true })
        ctx.on('agent/created', () => {
            ctx.plugin(() => {})
            test('list', () => ctx.subagents.list())
            test('root', () => ctx.root)
            test('schemas', () => ctx.tools.schemas())
            test('prepareContinuable', () => ctx.subagents.getProvider('spawn').prepareContinuable)
            test('prependAsBoolean', () => ctx.on('none', () => {}, true))
        })
        ctx.on('subagent/end', () => console.error(`has: ${[...has].sort().join(' ')}`))";
    let left = [
        "configThis list prepareContinuable prependAsBoolean promptTools requestError root schemas",
        "prepareContinuable prependAsBoolean requestError root schemas",
        "prependAsBoolean requestError",
        "",
    ];
    for (generation, left) in Generation::ALL.into_iter().zip(left) {
        let world = host_with(generation, survey);
        world.providers.answer(&world.main(), yardmaster_testkit::Reply::fault(overloaded()));
        world.run(0);
        assert_eq!(world.said("has:"), format!("has: {left}"), "on {generation}");
    }
}

#[test]
fn a_request_hook_cannot_change_the_route() {
    let reroute = "ctx.on('agent/request', async ({ agent }, next) =>
        isChild(agent) ? { ...(await next()), provider: 'pa' } : next())";
    let world = host_with(Generation::V0_2_2, reroute);
    world.run(0);
    assert!(world.record().is_empty());
}

#[test]
fn a_selection_takes_effect_at_the_next_step_and_survives_a_wake_unless_its_window_is_small() {
    let select = "let created = 0
        ctx.on('agent/created', ({ agent }) => { if (isChild(agent)) created++ })
        ctx.on('agent/pre-step', ({ agent, turn }, next) => {
            if (isChild(agent) && turn === 1) agent.model.select({ provider: created > 1 ? 'small' : 'pa', model: 'm' })
            return next()
        })";
    let world = host_with(Generation::V0_2_2, select);
    let child = world.run(0);
    world.wake(&child, 1);
    world.run(2);
    assert_eq!(world.record().path(), ["root", "pa", "pa", "pa", "root"]);
    mentions(&world.said("refused a switch"), &["small/m"]);
}

#[test]
fn a_wrapper_gets_flat_specs_and_may_pass_on_nothing_else() {
    let nest = "const service = ctx.subagents[Symbol.for('cordis.original')]
        const inner = service.startActivation
        service.startActivation = function (spec) {
            console.error(`got ${'request' in spec ? 'nested' : 'flat'} spec`)
            return inner.call(this, { ...spec, request: spec })
        }";
    let world = host_with(Generation::V0_2_2, nest);
    assert!(world.call(Call::delegate("subagent", 0)).contains("takes a flat spec"));
    assert_eq!(world.said(" spec"), "got flat spec");
}

#[test]
fn a_fork_ignores_its_agent_options() {
    let world = host_with(Generation::V0_2_2, "");
    let options: Value = json!({ "provider": "pa", "model": "m" });
    world.ask("delegate", &json!({ "prompt": prompt(0), "label": "fork", "backend": "fork", "agentOptions": options }));
    world.delegate(1, &options);
    assert_eq!(world.record().path(), ["root", "root", "pa", "pa"]);
}
