//! Budgets, within one host process and across several. A scripted answer uses 1,100 tokens.

use yardmaster_testkit::{Call, FanOut, Fault, Reply, Usage};

use super::{limits, mentions, named, pool, priority, scene, spent, start};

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

#[test]
fn a_restart_forgets_no_budget_and_only_a_new_session_renews_a_sessions() {
    let budgets = "budgets: [{ per: month, tokens: 2200, provider: pa }, { per: session, tokens: 2200, provider: pb }]";
    let mut world = start(&(priority(&["pa", "pb", "pc"]) + &limits(budgets)));
    world.run(0);
    world.run(1);
    world.restart();
    world.run(2);
    world.finish();
    world.relaunch(None);
    world.run(3);
    assert_eq!(world.record().path(), ["pa", "pa", "pb", "pb", "pc", "pc", "pb", "pb"]);
}

#[test]
fn four_processes_stop_at_one_budget_within_the_requests_in_flight() {
    const ANSWERS: usize = 24;
    const IN_FLIGHT: usize = 4 * 2;
    let scene = scene(&[]);
    let budget = format!("budgets: [{{ per: month, tokens: {} }}]", ANSWERS * 1100);
    scene.home.patch(&(pool(&["pa"], "") + &limits(&budget))).unwrap();
    scene.providers.script(FanOut::new(2, usize::MAX).script());
    scene.providers.change("pa", |pa| *pa = pa.clone().timed(1200, 0));

    let gate = scene.providers.hold(|request| request.task.is_some());
    let hosts = [(); 4].map(|()| scene.home.run("Delegate.").unwrap());
    gate.wait(IN_FLIGHT).unwrap();
    drop(gate);
    for host in &hosts {
        assert!(host.wait().unwrap().success(), "{}", host.stderr());
    }
    let sent = scene.providers.requests().iter().filter(|request| request.task.is_some()).count();
    assert!((ANSWERS..=ANSWERS + IN_FLIGHT).contains(&sent), "{sent} requests");
}

#[test]
fn other_processes_send_nothing_to_a_plan_that_one_found_spent() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", spent());
    for task in [0, 1] {
        world.providers.script(FanOut { calls: vec![Call::delegate("subagent", task)], steps: 2 }.script());
        assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    }
    // This one was running before the plan was found spent.
    world.run(2);
    let record = world.record();
    assert_eq!((record.to("pa").len(), record.shares()), (1, vec![("pb", 3)]));
}
