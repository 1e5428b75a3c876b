//! A standby costs money, so it is used only when the other entries cannot serve in time.

use std::time::Duration;

use serde_json::json;
use yardmaster_core::{Failure, Row};

use crate::host::{End, HOUR, Host, MINUTE, Reply, SECOND, Start};

pub(crate) fn with_standby(strategy: &str, after: Duration) -> Host {
    let paid = json!({ "provider": "paid", "model": "m", "standbyAfterMs": after.as_secs() * 1000 });
    let mut host = Host::new(&json!({ "strategy": strategy, "models": [{ "provider": "pa", "model": "m" }, paid] }));
    host.script("*", |_| Reply::answer());
    host
}

#[test]
fn it_takes_over_when_its_time_is_up_and_gives_the_child_back() {
    let mut host = with_standby("priority", 30 * SECOND);
    let until = host.now + MINUTE;
    host.script("pa", move |sent| Reply::down().when(sent.at < until));
    host.fan_out(Start::Pooled, 1, 200);
    assert!(host.wait_until(32 * SECOND, |host| host.sent_to("paid") > 0) >= 30 * SECOND);
    assert_eq!((host.finish(5 * MINUTE), &*host.children[0].route()), (0, "pa"));
}

#[test]
fn it_takes_over_at_once_from_a_spent_plan_or_a_spent_budget() {
    let mut host = with_standby("round-robin", 30 * SECOND);
    host.script("pa", |_| Reply::refuse("QUOTA", "429 You exceeded your current quota"));
    host.fan_out(Start::Pooled, 4, 2);
    assert_eq!(host.finish(3 * SECOND), 0);

    let mut host = with_standby("round-robin", 30 * SECOND);
    host.configure(Row::Limits, &json!({ "budgets": [{ "per": "session", "tokens": 1000, "provider": "pa" }] }));
    host.fan_out(Start::Pooled, 1, 3);
    assert_eq!((host.finish(4 * SECOND), host.sent_to("paid")), (0, 2));
}

#[test]
fn a_rest_that_ended_long_ago_does_not_count_as_waiting() {
    let mut host = with_standby("priority", 30 * SECOND);
    host.script("pa", |_| Reply::Hang);
    let refused = host.start(Start::Pooled);
    host.fail(refused, "RATE_LIMIT", "429");
    host.end(refused);
    host.wait(HOUR);
    host.script("pa", |_| Reply::answer());
    host.fan_out(Start::Pooled, 4, 1);
    assert_eq!((host.finish(MINUTE), host.sent_to("paid")), (0, 0));
}

#[test]
fn time_spent_streaming_does_not_count_as_waiting() {
    let mut host = with_standby("priority", 30 * SECOND);
    let mut first = Some(Reply::streaming(40 * SECOND, End::Fail(Failure::new("TRANSPORT", "terminated"))));
    host.script("pa", move |_| first.take().unwrap_or(Reply::answer()));
    host.fan_out(Start::Pooled, 1, 1);
    assert_eq!((host.finish(MINUTE), host.sent_to("paid")), (0, 0));
}

#[test]
fn the_regular_entry_is_probed_while_a_standby_later_than_max_wait_is_waited_for() {
    let mut host = with_standby("priority", 10 * MINUTE);
    let until = host.now + 70 * SECOND;
    host.script("pa", move |sent| Reply::down().when(sent.at < until));
    host.fan_out(Start::Pooled, 1, 1);
    assert_eq!((host.finish(80 * SECOND), host.sent_to("paid")), (0, 0));
}

#[test]
fn one_error_of_a_late_standby_is_survived_but_not_endless_ones() {
    for (errors, failed) in [(1, 0), (usize::MAX, 1)] {
        let mut host = with_standby("priority", 2 * MINUTE);
        let mut tries = 0;
        host.script("pa", |_| Reply::down());
        host.script("paid", move |_| {
            tries += 1;
            Reply::down().when(tries <= errors)
        });
        host.fan_out(Start::Pooled, 1, 1);
        assert_eq!(host.finish(4 * MINUTE), failed);
    }
}
