//! Promises about whole runs, on providers whose words, statuses and timings are random.

use std::time::Duration;

use proptest::{collection::vec, prelude::*, sample::select};
use yardmaster_core::{Failure, RouteState};

use crate::{
    host::{End, HOUR, Host, MINUTE, Reply, SECOND, Start},
    properties::{habits, seeded, strategy},
    standby::with_standby,
};

const ROUTES: [&str; 5] = ["pa/m", "pa/n", "pb/m", "pc/m", "pd/m"];

fn nonsense() -> impl Strategy<Value = String> {
    vec(select(vec!["zorp", "the", "widget", "flange", "wobbled", "无法", "咕噜", "was", "not", "frobnicated"]), 0..8)
        .prop_map(|words| words.join(" "))
}

/// Any failure but a refused key or a content filter, which are not taken elsewhere.
fn failure() -> impl Strategy<Value = Failure> {
    let codes =
        ["SERVER", "RATE_LIMIT", "QUOTA", "INVALID_REQUEST", "PI_AI_ERROR", "TRANSPORT", "HTTP_404", "SOMETHING_NEW"];
    let hints = ["", "quota", "per minute", "resets in 3 days", "retry in 2 s", "too large", "余额不足", "<html>"];
    let status = select(vec![400_u16, 402, 403, 404, 408, 409, 413, 422, 429, 500, 503, 529]);
    (select(codes.to_vec()), status, any::<bool>(), nonsense(), select(hints.to_vec())).prop_map(
        |(code, status, has_status, words, hint)| Failure {
            status: has_status.then_some(status),
            ..Failure::new(code, format!("{status} {words} {hint}"))
        },
    )
}

fn time(most: Duration) -> impl Strategy<Value = Duration> {
    (0..=most.as_secs() * 1000).prop_map(Duration::from_millis)
}

fn fault() -> impl Strategy<Value = Reply> {
    let looping = Reply::Stream { first_token: SECOND, length: HOUR, tail: "and ".repeat(160), end: End::Freeze };
    prop_oneof![
        8 => failure().prop_map(Reply::Refuse),
        2 => (time(2 * MINUTE), failure()).prop_map(|(length, failure)| Reply::streaming(length, End::Fail(failure))),
        1 => Just(Reply::Hang),
        1 => Just(Reply::streaming(SECOND, End::Empty)),
        1 => Just(Reply::streaming(SECOND, End::Freeze)),
        1 => Just(looping),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Three refusals of a request make it the request's fault, so at most two routes are at fault here.
    #[test]
    fn no_child_is_lost_while_one_listed_route_would_serve_it(
        strategy in strategy(),
        habits in habits(),
        routes in Just(ROUTES.to_vec()).prop_shuffle(),
        faults in vec((fault(), 0..3_u32), 1..3),
        (first_token, cap, children) in (time(40 * SECOND), 1..20_usize, 1..10_usize),
    ) {
        let mut listed = routes[..=faults.len()].to_vec();
        listed.sort_unstable();
        let mut host = Host::of(strategy, &listed);
        host.habits = habits;
        host.script("*", move |sent| if sent.on_route >= cap { Reply::throttle() } else { Reply::after(first_token) });
        for (route, (fault, from_step)) in routes.iter().zip(faults) {
            host.script(route, move |sent| fault.clone().when(sent.step >= from_step));
        }
        host.fan_out(Start::Pooled, children, 3);
        let failed = host.finish(3 * HOUR);
        prop_assert_eq!(failed, 0, "{:?}", host.children.iter().map(|child| &child.report).max());
    }

    #[test]
    fn a_request_that_every_route_refuses_costs_at_most_three_tries_and_blames_no_route(
        strategy in strategy(),
        habits in habits(),
        (routes, children) in (1..=ROUTES.len(), 1..10_usize),
        (code, status, words) in (select(vec!["INVALID_REQUEST", "PI_AI_ERROR"]), select(vec![400, 404, 409, 422]), nonsense()),
    ) {
        let mut host = Host::of(strategy, &ROUTES[..routes]);
        host.habits = habits;
        let refusal = Reply::refuse(code, &format!("{status} {words}"));
        host.script("*", move |_| refusal.clone());
        host.fan_out(Start::Pooled, children, 1);
        prop_assert_eq!(host.finish(HOUR), children);
        prop_assert_eq!(host.sent.len(), children * routes.min(3));
        prop_assert!(host.children.iter().all(|child| child.report.contains(&status.to_string())));
        prop_assert!(host.statuses().iter().all(|it| it.state == RouteState::Ready && it.reason.is_none()));
    }

    #[test]
    fn nothing_is_sent_to_a_standby_for_blips_long_streams_or_idle_hours(
        strategy in strategy(),
        waves in vec((time(2 * HOUR), 1..4_usize, time(2 * MINUTE), select(vec!["SERVER", "RATE_LIMIT"]), any::<bool>()), 1..5),
    ) {
        let mut host = with_standby(strategy, 30 * SECOND);
        for (idle, children, length, code, is_stopped) in waves {
            host.wait(idle);
            let (began, failure) = (host.now, Failure::new(code, "It went wrong"));
            host.script("pa", move |sent| Reply::streaming(length, End::Fail(failure.clone())).when(sent.at - began < SECOND));
            host.fan_out(Start::Pooled, children, 2);
            if is_stopped {
                host.wait(length + SECOND / 2);
                (0..host.children.len()).for_each(|child| host.end(child));
            }
            prop_assert_eq!((host.finish(HOUR), host.sent_to("paid")), (0, 0));
        }
    }
}
