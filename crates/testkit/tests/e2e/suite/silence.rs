//! Streams that stop making progress.

use std::time::Duration;

use yardmaster_testkit::{DEEPSEEK, Fault, Outcome, Reply, Request, Usage};

use super::start;
use crate::words::{limits, pool, priority};

fn is_cut_and_hung_up_on(provider: &str) {
    let timeout = limits(&format!("providers: {{ {provider}: {{ silenceTimeoutMs: 1000 }} }}"));
    let world = start(&(priority(&[provider, "pb"]) + &timeout));
    for (fault, task) in [Fault::Stall, Fault::Freeze, Fault::Drip].into_iter().zip(0..) {
        world.fail(provider, fault);
        world.command("/routes reset");
        world.run(task);
        assert_eq!(world.record().task(task).answered().path(), ["pb", "pb"]);
    }
    world.until("every silent socket to close", |record| {
        record.to(provider).iter().all(|r| r.outcome == Outcome::Closed)
    });
    assert!(!world.record().closed().is_empty());
}

#[test]
fn a_stalled_frozen_or_blank_stream_of_the_pi_ai_adapter_is_cut_and_its_socket_closed() {
    is_cut_and_hung_up_on("pa");
}

#[test]
fn a_stalled_frozen_or_blank_stream_of_the_deepseek_adapter_is_cut_and_its_socket_closed() {
    is_cut_and_hung_up_on(DEEPSEEK);
}

#[test]
fn a_stream_that_keeps_making_progress_may_outlast_the_timeout() {
    let world = start(&(priority(&["pa", "pb"]) + &limits("silenceTimeoutMs: 4000")));
    world.providers.change("pa", |pa| *pa = pa.clone().timed(0, 5000));
    world.steps(1);
    world.run(0);
    assert_eq!(world.record().path(), ["pa"]);
}

#[test]
fn with_failover_off_nothing_is_cut() {
    let world = start(&(pool(&["pa", "pb"], "failoverEnabled: false") + &limits("silenceTimeoutMs: 1000")));
    world.providers.change("pa", |pa| *pa = pa.clone().timed(2500, 0));
    world.steps(1);
    world.run(0);
    assert_eq!(world.record().answered().path(), ["pa"]);
    assert_eq!(world.record().len(), 1);
}

#[test]
fn a_compaction_call_is_never_cut_and_counts_towards_spend() {
    let is_compaction = |request: &Request| request.messages.last().unwrap().text.contains("compaction engine");
    let config =
        "providers: { pa: { silenceTimeoutMs: 3000 } }, budgets: [{ per: day, tokens: 1000000, provider: pa }]";
    let world = start(&(priority(&["pa", "pb"]) + &limits(config)));
    world.providers.script(move |request| {
        let used = |input| Usage { input, ..Usage::default() };
        if is_compaction(request) {
            Reply { delay: Duration::from_secs(4), usage: used(1_000_000), ..Reply::text("A summary.") }
        } else if request.task == Some(0) {
            let history = 70_000 * (request.step as u64 + 1);
            Reply { text: "word ".repeat(50_000), usage: used(history), ..Reply::work(request, 5) }
        } else {
            Reply::work(request, 1)
        }
    });
    world.run(0);
    assert_eq!(world.record().only(is_compaction).answered().path(), ["pa"]);
    world.run(1);
    assert_eq!(world.record().task(1).path(), ["pb"]);
}
