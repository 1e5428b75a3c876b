//! Stalls, stragglers, frozen and looping streams, and a process that is paused.

use std::time::Duration;

use yardmaster_core::RouteState;

use crate::host::{End, HOUR, Host, MINUTE, Reply, SECOND, Start, State};

const STRATEGIES: [&str; 4] = ["round-robin", "random", "priority", "adaptive"];

/// A pool whose routes have each answered a number of steps promptly.
fn warmed_up(strategy: &str, routes: &[&'static str]) -> Host {
    let mut host = Host::of(strategy, routes);
    host.script("*", |_| Reply::answer());
    for route in routes {
        host.fan_out(Start::Named(route), 4, 5);
    }
    host.finish(MINUTE);
    host
}

/// How much longer than on healthy routes a fan-out takes. None of its children may fail.
fn delay(host: &mut Host, children: usize, steps: u32) -> Duration {
    let began = host.now;
    host.fan_out(Start::Pooled, children, steps);
    assert_eq!(host.finish(HOUR), 0);
    (host.now - began).saturating_sub(SECOND * steps * 101 / 100)
}

#[test]
fn a_route_that_hangs_costs_seconds_under_every_strategy_where_its_times_are_known() {
    for (strategy, children) in STRATEGIES.into_iter().flat_map(|strategy| [(strategy, 1), (strategy, 12)]) {
        let mut host = warmed_up(strategy, &["pa", "pb", "pc"]);
        host.script("pa", |_| Reply::Hang);
        let waves: Duration = (0..5).map(|_| delay(&mut host, children, 4)).sum();
        assert!(waves < 6 * SECOND, "{strategy}, {children} children: {waves:?}");
    }
}

#[test]
fn where_they_are_not_known_it_is_given_half_a_minute_once() {
    let mut host = Host::of("round-robin", &["pa", "pb", "pc"]);
    host.script("*", |sent| Reply::Hang.when(sent.route == "pa/m"));
    let waves: Duration = (0..5).map(|_| delay(&mut host, 6, 4)).sum();
    assert!((30 * SECOND..32 * SECOND).contains(&waves), "{waves:?}");
}

#[test]
fn a_slow_model_is_not_cut_for_being_slower_than_its_neighbours() {
    for (strategy, is_known) in [("round-robin", false), ("round-robin", true), ("adaptive", true)] {
        let mut host = warmed_up(strategy, &["pb", "pc"]);
        host.script("local", |_| Reply::after(20 * SECOND));
        host.configure(yardmaster_core::Row::Pool, &crate::host::pool(strategy, &["local", "pb", "pc"]));
        host.fan_out(Start::Named("local"), usize::from(is_known), 1);
        host.finish(MINUTE);
        host.wait(HOUR);
        delay(&mut host, 6, 3);
        assert!(host.sent_to("local") > 1 && host.cuts == 0, "{strategy}: {} cuts", host.cuts);
    }
}

#[test]
fn a_route_of_unknown_speed_is_left_one_request_which_clears_it_for_good() {
    let mut host = warmed_up("adaptive", &["pb"]);
    host.configure(yardmaster_core::Row::Pool, &crate::host::pool("adaptive", &["local", "pb"]));
    host.script("local", |_| Reply::after(20 * SECOND));
    host.fan_out(Start::Pooled, 6, 40);
    host.wait(10 * SECOND);
    assert_eq!((host.status("local").in_flight, host.state_of("local")), (1, RouteState::Probing));
    host.wait(15 * SECOND);
    assert_eq!((host.status("local").in_flight, host.state_of("local")), (0, RouteState::Ready));

    let (cuts, sent) = (host.cuts, host.sent_to("local"));
    host.finish(MINUTE);
    host.wait(HOUR);
    delay(&mut host, 6, 2);
    assert!(host.cuts == cuts && host.sent_to("local") > sent);
}

#[test]
fn that_request_keeps_no_host_alive() {
    let mut host = warmed_up("round-robin", &["pa", "pb"]);
    host.script("pa", |_| Reply::Hang);
    delay(&mut host, 4, 1);
    assert!(host.cuts > 0 && host.is_quiet());
}

#[test]
fn a_server_that_takes_requests_one_by_one_is_not_stalled() {
    for strategy in STRATEGIES {
        let mut host = warmed_up(strategy, &["pa", "pb"]);
        let mut free_at = host.now;
        host.script("pa", move |sent| {
            let first_token = free_at - sent.at + SECOND * 3 / 10;
            free_at = sent.at + first_token + 10 * SECOND;
            Reply::Stream { first_token, length: 10 * SECOND, tail: String::new(), end: End::Answer }
        });
        host.fan_out(Start::Pooled, 12, 1);
        assert_eq!((host.finish(HOUR), host.cuts), (0, 0), "{strategy}");
    }
}

#[test]
fn routes_that_all_think_for_long_are_left_to() {
    for strategy in STRATEGIES {
        let mut host = Host::of(strategy, &["pa", "pb"]);
        host.script("*", |_| Reply::after(100 * SECOND));
        host.fan_out(Start::Named("pb"), 1, 1);
        delay(&mut host, 8, 2);
        assert_eq!(host.cuts, 0, "{strategy}");
    }
}

fn every_twentieth_hangs(host: &mut Host) {
    let mut count = 0;
    host.script("*", move |_| {
        count += 1;
        Reply::Hang.when(count % 20 == 0)
    });
}

#[test]
fn under_adaptive_a_straggler_is_hedged_on_its_own_route_and_both_are_booked() {
    let mut host = warmed_up("adaptive", &["pa", "pb"]);
    every_twentieth_hangs(&mut host);
    let delay = delay(&mut host, 24, 4);
    assert!(delay < 2 * SECOND && host.hedges >= 4 && host.cuts == 0, "{delay:?}, {} hedges", host.hedges);
    assert!(!host.logged("moved"));
    let receipt = host.tell(|engine| engine.status(None)).receipt.unwrap();
    assert_eq!(receipt.routes.iter().map(|route| route.requests).sum::<u64>(), host.sent.len() as u64);
}

#[test]
fn a_hedge_takes_no_slot_that_another_request_waits_for() {
    let mut host = warmed_up("adaptive", &["pa"]);
    host.configure(yardmaster_core::Row::Limits, &serde_json::json!({ "providers": { "pa": { "maxConcurrent": 4 } } }));
    every_twentieth_hangs(&mut host);
    host.fan_out(Start::Pooled, 12, 20);
    host.wait(20 * SECOND);
    assert!(host.count(State::Waiting) > 0 && host.hedges == 0);
}

#[test]
fn under_other_strategies_a_straggler_is_cut_after_half_a_minute_and_its_route_stays_in_use() {
    let mut host = warmed_up("round-robin", &["pa", "pb"]);
    every_twentieth_hangs(&mut host);
    let delay = delay(&mut host, 8, 4);
    assert!((30 * SECOND..32 * SECOND).contains(&delay) && host.hedges == 0, "{delay:?}");
    assert!(host.statuses().iter().all(|status| status.state == RouteState::Ready));
}

#[test]
fn a_frozen_stream_is_cut_after_a_minute_and_once_a_step() {
    let mut host = warmed_up("round-robin", &["pa", "pb"]);
    host.script("*", |_| Reply::streaming(SECOND, End::Freeze));
    host.fan_out(Start::Pooled, 1, 1);
    assert!(host.wait_until(MINUTE + 3 * SECOND, |host| host.cuts == 1) > MINUTE);
    assert!(host.wait_until(6 * MINUTE, |host| host.cuts == 2) > 5 * MINUTE);
}

#[test]
fn a_route_that_is_known_to_hold_back_its_output_is_given_longer() {
    let mut host = Host::of("round-robin", &["pa"]);
    for pause in [50, 140] {
        let child = host.start(Start::Pooled);
        host.flow(host.open()[0], Duration::ZERO);
        host.wait(pause * SECOND);
        host.answer(child);
    }
    assert_eq!(host.cuts, 0);
}

#[test]
fn output_that_repeats_itself_is_cut_unless_it_soon_stops() {
    for (length, cuts) in [(HOUR, 1), (2 * SECOND, 0)] {
        let mut host = warmed_up("priority", &["pa", "pb"]);
        let looping =
            Reply::Stream { first_token: SECOND / 2, length, tail: "and so on ".repeat(200), end: End::Answer };
        host.script("pa", move |_| looping.clone());
        assert!(delay(&mut host, 1, 1) < 6 * SECOND);
        assert_eq!(host.cuts, cuts);
    }
}

#[test]
fn a_pause_counts_towards_no_deadline_and_is_not_learned_as_a_routes_speed() {
    for strategy in STRATEGIES {
        let mut host = warmed_up(strategy, &["pa", "pb"]);
        let usual = host.status("pa").first_token_ms;
        host.fan_out(Start::Pooled, 8, 1);
        host.wait(SECOND / 10);
        host.now = host.now + HOUR;
        // The timer may fire before the sockets are read.
        host.tell(yardmaster_core::Engine::tick);
        assert_eq!((host.finish(SECOND), host.cuts, host.hedges), (0, 0, 0), "{strategy}");
        assert_eq!(host.status("pa").first_token_ms, usual);
    }
}

#[test]
fn after_a_pause_waiting_children_try_again_before_they_fail() {
    let mut host = Host::of("round-robin", &["pa"]);
    // The network comes back a while after the machine does.
    let until = host.now + HOUR + 20 * SECOND;
    host.script("pa", move |sent| Reply::down().when(sent.at < until));
    host.habits.max_active = 4;
    host.fan_out(Start::Pooled, 6, 1);
    host.wait(5 * SECOND);
    host.pause(HOUR);
    assert_eq!(host.finish(MINUTE), 0);
}
