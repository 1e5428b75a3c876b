//! Where children start, how they wait for the host, and what an edit or a wake-up does to them.

use serde_json::json;
use yardmaster_core::Row;

use crate::host::{Child, HOUR, Host, MINUTE, Reply, SECOND, Start, State, pool};

fn routes(host: &Host) -> Vec<String> {
    host.children.iter().map(Child::route).collect()
}

#[test]
fn round_robin_splits_by_weight_and_interleaves() {
    let entry = |provider, weight| json!({ "provider": provider, "model": "m", "weight": weight });
    let mut host = Host::new(&json!({ "models": [entry("pa", 2), entry("pb", 1)] }));
    host.fan_out(Start::Pooled, 6, 1);
    assert_eq!(routes(&host), ["pa", "pb", "pa", "pa", "pb", "pa"]);
}

#[test]
fn priority_fills_its_first_entry_and_then_the_next() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    host.configure(Row::Limits, &json!({ "providers": { "pa": { "maxConcurrent": 2 } } }));
    host.fan_out(Start::Pooled, 4, 1);
    assert_eq!(routes(&host), ["pa", "pa", "pb", "pb"]);
}

#[test]
fn delegations_past_the_hosts_cap_wait_for_siblings_however_long_those_run_and_keep_their_turns() {
    let mut host = Host::of("round-robin", &["pa", "pb"]);
    host.habits.max_active = 3;
    host.script("*", |_| Reply::answer());
    host.fan_out(Start::Pooled, 10, 100);
    assert_eq!((host.finish(HOUR), host.sent_to("pa"), host.sent_to("pb")), (0, 500, 500));
}

#[test]
fn a_held_delegation_fails_only_after_max_wait_with_no_sibling_running() {
    let mut host = Host::of("priority", &["pa"]);
    host.habits.max_active = 1;
    let idle = host.start(Start::Pooled);
    host.interrupt(idle);
    let stopped = host.delegate(Start::Pooled);
    host.wait(5 * SECOND);
    host.end(stopped);
    host.wait(HOUR);

    let held = host.delegate(Start::Pooled);
    assert!(host.wait_until(MINUTE + 2 * SECOND, |host| host.children[held].state == State::Failed) >= MINUTE);
    assert!(host.children[held].report.contains("maxActiveSubagents"));
}

#[test]
fn an_edit_of_the_effort_changes_it_and_moves_nobody() {
    for failover in [false, true] {
        let config = |effort| json!({ "failoverEnabled": failover, "reasoningEffort": effort, "models": pool("", &["pa", "pb"])["models"] });
        let mut host = Host::new(&config("low"));
        for _ in 0..4 {
            let child = host.start(Start::Pooled);
            host.answer(child);
        }
        host.wait(HOUR);
        host.configure(Row::Pool, &config("high"));
        (0..4).for_each(|child| host.ask(child));
        assert_eq!(routes(&host), ["pa", "pb", "pa", "pb"]);
        assert!(host.children.iter().all(|child| child.selection.reasoning_effort == Some("high".into())));
        assert!(!host.logged("moved"));
    }
}

#[test]
fn a_woken_child_stays_on_its_route_unless_that_is_no_longer_listed() {
    for (listed, then) in [(["pb", "pa"], "pa"), (["pb", "pc"], "pb")] {
        let mut host = Host::of("priority", &["pa"]);
        let child = host.start(Start::Pooled);
        host.answer(child);
        host.end(child);
        host.configure(Row::Pool, &pool("priority", &listed));
        host.wake(child);
        assert_eq!((host.children[child].state, &*host.children[child].route()), (State::Sent, then));
    }
}
