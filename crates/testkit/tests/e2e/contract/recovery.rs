//! A step that fails is repeated, on the same route or on another.

use std::time::Duration;

use yardmaster_testkit::{DEEPSEEK, Fault, Provider, Reply, Role};

use super::{scene, start};
use crate::words::{POOL, limits, mentions, overloaded, pool, priority, row};

#[test]
fn a_moved_child_gets_the_new_entrys_effort_and_is_told_its_new_model() {
    let other = Provider { models: vec!["other".into()], ..Provider::default().efforts(&["high"]) };
    let entries = "{ provider: pa, model: m, reasoningEffort: high }, { provider: pb, model: m, reasoningEffort: low }, \
                   { provider: last, model: other }";
    let world = scene(&[("last", other)]).start(&row(POOL, &format!("strategy: priority, models: [{entries}]")));
    world.fail("pa", overloaded());
    world.fail("pb", overloaded());
    world.run(0);
    let record = world.record();
    assert_eq!(["pa", "pb", "last"].map(|provider| record.to(provider).efforts().concat()), ["high", "low", "default"]);
    mentions(&record.last().unwrap().said(Role::System).concat(), &["powered by the other model"]);
}

#[test]
fn with_failover_off_the_hosts_own_retry_keeps_the_route() {
    let world = start(&pool(&["pa", "pb"], "strategy: priority, failoverEnabled: false"));
    let gate = world.hold_children();
    let child = world.spawn(0..1).remove(0);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(overloaded()));
    drop(gate);
    world.settle();
    assert_eq!(world.record().path(), ["pa"; 3]);
    assert_eq!(world.logged(&child, "llm/retry").len(), 1);
}

#[test]
fn a_headless_host_stays_up_for_a_child_that_waits_on_a_pool_of_one() {
    let mut world = start(&pool(&[DEEPSEEK], ""));
    let gate = world.hold_children();
    world.spawn(0..1);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(Fault::retry_after(429, "Slow down", 3)));
    drop(gate);
    world.finish();
    let record = world.record();
    assert_eq!((record.len(), record.finished()), (3, 1));
    assert!(record[1].started - record[0].ended.unwrap() >= Duration::from_millis(2900), "Retry-After was ignored");
}

#[test]
fn a_silent_stream_is_cut_and_its_caller_gets_the_answer_from_another_route() {
    let world = start(&(priority(&["pa", "pb"]) + &limits("providers: { pa: { silenceTimeoutMs: 1000 } }")));
    world.fail("pa", Fault::Freeze);
    let result = world.delegate(0, &serde_json::Value::Null);
    mentions(&result["output"].to_string(), &["Finished task 0."]);
    world.until("the socket to close", |record| record.closed().len() == 1);
    assert_eq!(world.record().path(), ["pa", "pb", "pb"]);
}

#[test]
fn a_child_goes_on_elsewhere_when_the_host_refuses_to_switch_it_to_a_route() {
    let refuse = "ctx.on('agent/created', () => void ctx.on('agent/request', async (_, next) => {
        const config = await next()
        if (config.provider === 'pb') throw new LlmError('Cannot switch', 'MODEL_SWITCH_COMPACTION_FAILED')
        return config
    }, { prepend: true }))";
    let world = scene(&[]).beside(refuse).start(&priority(&["pa", "pb", "pc"]));
    world.fail("pa", overloaded());
    world.run(0);
    assert_eq!(world.record().answered().path(), ["pc", "pc"]);
    mentions(&world.heard(), &["Finished task 0."]);
}
