//! Budgets within one host process. A scripted answer uses 1,100 tokens.

use yardmaster_testkit::{Fault, Reply, Usage};

use super::start;
use crate::words::{limits, mentions, named, pool, priority};

#[test]
fn a_spent_budget_hands_over_to_the_rest_of_the_pool_after_one_warning() {
    let mut world = start(&(priority(&["pa", "pb"]) + &limits("budgets: [{ per: day, tokens: 11000, provider: pa }]")));
    world.steps(12);
    world.run(0);
    world.finish();
    assert_eq!(world.record().path(), [["pa"; 10].as_slice(), &["pb"; 2]].concat());
    assert_eq!(world.host.stderr().lines().filter(|line| line.contains("80%")).count(), 1);
}

#[test]
fn with_nothing_left_a_request_fails_with_the_budget_and_when_it_renews() {
    let world = start(&(pool(&["pa", "pb"], "") + &limits("budgets: [{ per: month, tokens: 2200 }]")));
    world.steps(5);
    world.run(0);
    mentions(&world.heard(), &["budget", "month", "renews"]);
    assert_eq!(world.delegate(1, &named("pc"))["stopReason"], "error");
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_cost_budget_prices_cached_tokens_at_their_own_rate() {
    let prices = "prices: { pa: { m: { input: 2, output: 8, cacheRead: 0.2 } } }";
    let budget = "budgets: [{ per: week, cost: 0.1, provider: pa, model: m }]";
    let world = start(&(priority(&["pa", "pb"]) + &limits(&format!("{prices}, {budget}"))));
    // 0.02 + 0.008 + 0.01 an answer: the third spends the budget. At the full rate the first would.
    let usage = Usage { input: 10_000, output: 1000, cache_read: 50_000 };
    world.providers.script(move |request| Reply { usage, ..Reply::work(request, 4) });
    world.run(0);
    assert_eq!(world.record().path(), ["pa", "pa", "pa", "pb"]);
}

#[test]
fn an_abandoned_request_counts_by_estimate() {
    let config = "providers: { pa: { silenceTimeoutMs: 1000 } }, budgets: [{ per: day, tokens: 10, provider: pa }]";
    let world = start(&(priority(&["pa", "pb"]) + &limits(config)));
    world.fail("pa", Fault::Freeze);
    world.run(0);
    world.mend("pa");
    world.command("/routes reset");
    world.run(1);
    assert_eq!(world.record().task(1).path(), ["pb"; 2]);
}
