//! Real hosts that share a store, on each back end. A scripted answer uses 1,100 tokens.

use serde_json::json;

use crate::fleet::{Backend, Fleet, completes};
use crate::words::{eventually, host_cap, mentions, pool, priority};

const BUDGET: &str = "budgets: [{ per: 30d, tokens: 1000000, provider: pa }]";

macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_sqlite() {
                super::$test(super::Backend::Sqlite);
            }

            #[test]
            fn on_valkey() {
                super::$test(super::Backend::valkey());
            }
        }
    )*};
}

on_each_backend!(
    a_killed_hosts_slots_go_to_a_waiter_and_its_requests_are_booked,
    a_quiet_host_does_not_queue_behind_a_busy_one_though_its_clock_is_ahead,
    a_store_that_stands_still_or_is_emptied_loses_no_child_and_renews_no_budget,
);

fn a_killed_hosts_slots_go_to_a_waiter_and_its_requests_are_booked(backend: Backend) {
    let limits = backend.limits(&format!("providers: {{ pa: {{ maxConcurrent: 2 }} }}, {BUDGET}"));
    let fleet = Fleet::start(2, &(pool(&["pa"], "") + &limits), backend);
    let gate = fleet.providers.hold(|request| matches!(request.task, Some(0 | 1)));
    let _doomed = [0, 1].map(|task| fleet.delegate(0, task));
    gate.wait(2).unwrap();
    let waiter = fleet.delegate(1, 2);
    fleet.shows(1, "pa 0 in use, 1 waiting");
    mentions(&fleet.routes(1), &[": reached", "pa 2 in use, 0 waiting"]);

    fleet.host(0).kill().unwrap();
    completes(waiter);
    assert_eq!(fleet.record().peak(), 2);
    // Each lost request is booked with its prompt and an answer of 1,000 tokens.
    assert!(fleet.used(1) > Some(2 * 1100 + 2 * 1000), "{}", fleet.routes(1));
}

fn a_quiet_host_does_not_queue_behind_a_busy_one_though_its_clock_is_ahead(backend: Backend) {
    const QUIET: u32 = 8;
    let limits = backend.limits("providers: { pa: { maxConcurrent: 1 } }");
    let fleet = Fleet::start(2, &(pool(&["pa"], "") + &limits + &host_cap(QUIET)), backend);
    fleet.providers.change("pa", |pa| *pa = pa.clone().timed(100, 0));
    fleet.ask(1, "skewClock", &json!(3_600_000));
    let gate = fleet.providers.hold(|request| request.task.is_some());
    let mut children: Vec<_> = (0..QUIET).map(|task| fleet.delegate(0, task)).collect();
    fleet.ask(0, "asking", &json!(QUIET));
    gate.wait(1).unwrap();
    children.push(fleet.delegate(1, QUIET));
    fleet.shows(0, "pa 0 in use, 1 waiting");

    drop(gate);
    children.into_iter().for_each(completes);
    let record = fleet.record();
    let turn = record.iter().position(|request| request.task == Some(QUIET));
    assert!(turn < Some(QUIET as usize) && record.peak() == 1, "{record}");
}

fn a_store_that_stands_still_or_is_emptied_loses_no_child_and_renews_no_budget(backend: Backend) {
    let fleet = Fleet::start(2, &(priority(&["pa", "pb"]) + &backend.limits(BUDGET)), backend);
    assert_eq!([fleet.run(0, 0), fleet.run(1, 1)], [["pa"; 2]; 2]);

    let gate = fleet.providers.hold(|request| request.task == Some(2));
    let in_flight = fleet.delegate(1, 2);
    gate.wait(1).unwrap();
    fleet.block(true);
    drop(gate);
    completes(in_flight);
    assert_eq!(fleet.record().task(2).path(), ["pa", "pb"]);
    mentions(&fleet.routes(1), &[": out of reach", "cannot be kept"]);

    fleet.block(false);
    eventually("what was spent meanwhile is added", || [1, 0].map(|host| fleet.used(host)) == [Some(5 * 1100); 2]);
    fleet.empty();
    assert_eq!([fleet.run(0, 3), fleet.run(1, 4)], [["pa"; 2]; 2]);
    eventually("the count goes on", || [1, 0].map(|host| fleet.used(host)) == [Some(9 * 1100); 2]);
}
