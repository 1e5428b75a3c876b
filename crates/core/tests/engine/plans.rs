//! Subscriptions: the main agent's reserve, waits for a reset, `cheapest`, and what the plans saved.

use std::time::Duration;

use serde_json::{Value, json};
use yardmaster_core::{Command, Effect, HostFacts, Row, UsageAnswer};

use crate::host::{HOUR, Host, MINUTE, Reply, SECOND, Start, State};

/// A host whose providers all answer. Of these, `key` is metered.
fn with_plans(strategy: &str, routes: &[&str], providers: &Value) -> Host {
    let mut host = Host::of(strategy, routes);
    let prices = json!({ "key": { "m": { "input": 1, "output": 5 } } });
    host.configure(Row::Limits, &json!({ "providers": providers, "prices": prices }));
    host.script("*", |_| Reply::answer());
    host
}

fn counted(every: &str, requests: u32) -> Value {
    json!({ "plan": { "windows": [{ "every": every, "requests": requests }] } })
}

fn read() -> Value {
    json!({ "plan": { "usage": "kimi" } })
}

/// Has a provider say that a share of its five hours is `used`.
fn report(host: &mut Host, provider: &str, used: f64, resets_in: Duration) {
    let body = json!({ "usages": { "limit_5h": { "used_ratio": used, "reset_time": host.now + resets_in } } });
    let answer = UsageAnswer::Replied { url: String::new(), status: 200, body: body.to_string() };
    host.tell(|engine| engine.usage_read(provider, &[answer]));
}

fn routes(host: &mut Host, typed: &str) -> String {
    let facts = HostFacts { session: Some("main".into()), ..HostFacts::default() };
    host.tell(|engine| engine.command(&Command::parse(typed), &facts)).text.en
}

#[test]
fn children_leave_the_main_agent_its_reserve_under_every_strategy() {
    for strategy in ["round-robin", "random", "priority", "adaptive", "cheapest"] {
        let mut host =
            with_plans(strategy, &["counted", "read"], &json!({ "counted": counted("5h", 20), "read": read() }));
        report(&mut host, "read", 0.92, HOUR);
        host.main_asks("counted");
        host.tell(|engine| engine.main_sent(&"read".into(), Some(&"another".into())));
        host.fan_out(Start::Pooled, 12, 10);
        host.wait(MINUTE);
        assert_eq!([host.sent_to("counted"), host.sent_to("read")], [18, 0], "{strategy}");
    }
}

#[test]
fn a_refusal_outranks_a_reading() {
    let mut host = with_plans("cheapest", &["plan", "key"], &json!({ "plan": read() }));
    host.script("plan", |_| Reply::refuse("QUOTA", "Usage limit reached. It resets in 2 hours."));
    for _ in 0..2 {
        report(&mut host, "plan", 0.0, HOUR);
        host.fan_out(Start::Pooled, 1, 3);
        assert_eq!(host.finish(MINUTE), 0);
    }
    assert_eq!(host.sent_to("plan"), 1);
}

/// Three children whose only plan has run out, for about half an hour.
fn waiting_for_a_reset() -> Host {
    let mut host = with_plans("priority", &["plan"], &json!({ "plan": counted("30m", 3) }));
    host.fan_out(Start::Pooled, 3, 2);
    host.wait(2 * SECOND);
    host
}

#[test]
fn a_wait_for_a_reset_is_announced_at_once_and_only_once() {
    let mut host = waiting_for_a_reset();
    let notices = |host: &Host| {
        let is_notice =
            |effect: &&Effect| matches!(effect, Effect::Notify { message, .. } if message.contains("for a reset at"));
        host.effects.iter().filter(is_notice).count()
    };
    assert!(notices(&host) == 1 && host.logged("/routes give-up ends the wait"));
    assert!(routes(&mut host, "").contains("3 subagents are waiting for a reset at"));
    assert_eq!((host.finish(31 * MINUTE), notices(&host)), (0, 1));
}

#[test]
fn a_wait_for_a_reset_can_be_given_up() {
    let mut host = waiting_for_a_reset();
    assert_eq!(routes(&mut host, "give-up"), "Waits for a reset given up: 3.");
    assert_eq!(host.count(State::Failed), 3);
    assert!(host.children[0].report.contains("resets at"), "{}", host.children[0].report);
}

#[test]
fn a_reset_beyond_the_longest_wait_fails_a_child_at_once() {
    let mut host = with_plans("priority", &["plan"], &json!({ "plan": counted("5h", 1) }));
    host.fan_out(Start::Pooled, 1, 2);
    assert_eq!(host.finish(2 * SECOND), 1);
}

#[test]
fn cheapest_first_uses_the_quota_that_is_about_to_expire() {
    let mut host = with_plans("cheapest", &["key", "later", "soon"], &json!({ "later": read(), "soon": read() }));
    report(&mut host, "later", 0.5, 4 * HOUR);
    report(&mut host, "soon", 0.5, 10 * MINUTE);
    host.fan_out(Start::Pooled, 4, 4);
    assert_eq!((host.finish(MINUTE), host.sent_to("soon")), (0, 16));
}

#[test]
fn cheapest_pays_to_be_spared_a_long_queue_but_not_a_short_one() {
    for (step, pays) in [(SECOND, false), (MINUTE, true)] {
        let mut plan = counted("5h", 10_000);
        plan["maxConcurrent"] = json!(2);
        let mut host = with_plans("cheapest", &["key", "plan"], &json!({ "plan": plan }));
        host.script("*", move |_| Reply::streaming(step, crate::host::End::Answer));
        host.fan_out(Start::Pooled, 8, 4);
        assert_eq!((host.finish(HOUR), host.sent_to("key") > 0), (0, pays), "{step:?}");
    }
}

#[test]
fn cheapest_uses_a_route_of_unknown_cost_last_and_says_so() {
    let mut host = with_plans("cheapest", &["unknown", "key"], &json!({}));
    host.fan_out(Start::Pooled, 3, 2);
    assert_eq!((host.finish(MINUTE), host.sent_to("unknown")), (0, 0));
    assert!(routes(&mut host, "check").contains("neither a price nor a plan: unknown/m"));
}

#[test]
fn a_receipt_says_what_a_run_cost_and_what_the_plans_saved() {
    let mut host = with_plans("priority", &["plan", "key"], &json!({ "plan": counted("5h", 3) }));
    host.fan_out(Start::Pooled, 1, 4);
    host.finish(MINUTE);
    let receipt = host.tell(|engine| engine.status(Some(&"main".into()))).receipt.unwrap();
    // A step is 2,000 tokens in and 100 out.
    assert_eq!(format!("{:.4} {:.4}", receipt.cost, receipt.saved), "0.0025 0.0075");
}
