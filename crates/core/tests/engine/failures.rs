//! What a refusal means for its child and its route.

use serde_json::json;
use yardmaster_core::{Failure, RouteState, Row};

use crate::host::{End, Host, MINUTE, Reply, SECOND, Start, pool};

const THREE: [&str; 3] = ["pa", "pb", "pc"];

fn healthy(strategy: &str, routes: &[&str]) -> Host {
    let mut host = Host::of(strategy, routes);
    host.script("*", |_| Reply::answer());
    host
}

fn filtered() -> Reply {
    Reply::refuse("INVALID_REQUEST", "400 content_filter: Blocked by our content policy")
}

#[test]
fn a_route_that_refuses_what_others_serve_rests_after_repeats_and_its_words_are_shown() {
    let mut host = healthy("priority", &THREE);
    host.script("pa", |_| Reply::refuse("INVALID_REQUEST", "400 Nothing here covers that call"));
    for _ in 0..8 {
        host.fan_out(Start::Pooled, 1, 1);
        assert_eq!(host.finish(2 * SECOND), 0);
        assert!(host.status("pa").detail.unwrap().contains("Nothing here covers"));
    }
    assert_eq!((host.sent_to("pa"), host.state_of("pa")), (3, RouteState::Resting));
    assert!(host.logged("pa/m rests until") && !host.logged("Nothing here"));
}

#[test]
fn the_last_opinion_is_asked_of_a_route_that_has_answered() {
    let mut host = healthy("priority", &["pa", "pb", "pc", "pd", "pe"]);
    host.script("*", |sent| Reply::refuse("HTTP_404", "404 Gone").when(sent.route != "pe/m"));
    host.fan_out(Start::Named("pe"), 1, 1);
    host.finish(MINUTE);
    host.fan_out(Start::Pooled, 1, 1);
    assert_eq!(host.finish(MINUTE), 0);
}

#[test]
fn a_refused_key_fails_only_a_child_that_has_had_no_answer_and_was_not_moved_there() {
    for (from_step, failed) in [(0, 1), (1, 0)] {
        let mut host = healthy("round-robin", &THREE);
        host.script("pa", move |sent| Reply::refuse("AUTH", "401 Invalid API key").when(sent.step >= from_step));
        host.fan_out(Start::Pooled, 3, 2);
        assert_eq!(host.finish(MINUTE), failed);
    }
    let mut host = healthy("priority", &THREE);
    host.script("pa", |_| Reply::down());
    host.script("pb", |_| Reply::refuse("AUTH", "401 Invalid API key"));
    host.fan_out(Start::Pooled, 3, 2);
    assert_eq!(host.finish(MINUTE), 0);
}

#[test]
fn filtered_content_is_taken_elsewhere_only_if_the_owner_asks() {
    for (codes, failed) in [(json!([]), 1), (json!(["CONTENT_REFUSED"]), 0)] {
        let mut config = pool("round-robin", &THREE);
        config["failoverOn"] = codes;
        let mut host = Host::new(&config);
        host.script("*", |sent| filtered().when(sent.route == "pa/m"));
        host.fan_out(Start::Pooled, 3, 2);
        assert_eq!((host.finish(MINUTE), host.state_of("pa")), (failed, RouteState::Ready));
    }
}

#[test]
fn a_child_that_was_moved_to_a_content_filter_goes_back_and_nowhere_else() {
    let mut host = healthy("priority", &THREE);
    let blip = host.now + SECOND..host.now + 3 * SECOND;
    host.script("pa", move |sent| Reply::down().when(blip.contains(&sent.at)));
    host.script("pb", |_| filtered());
    host.fan_out(Start::Pooled, 1, 2);
    assert_eq!((host.finish(MINUTE), host.sent_to("pb"), host.sent_to("pc")), (0, 1, 0));
}

#[test]
fn an_end_with_no_answer_is_a_fault_unless_the_caller_named_the_route() {
    for (start, ends_on) in [(Start::Pooled, "pb"), (Start::Named("pa"), "pa")] {
        let mut host = healthy("priority", &THREE);
        host.script("pa", |_| Reply::streaming(SECOND, End::Empty));
        host.fan_out(start, 1, 1);
        assert_eq!((host.finish(MINUTE), &*host.children[0].route()), (0, ends_on));
    }
}

#[test]
fn a_route_that_gave_no_answer_is_asked_again_when_no_other_serves_but_not_for_ever() {
    for (routes, empties, failed, sent) in [(2, 1, 0, 2), (2, 9, 1, 2), (1, 2, 0, 3), (1, 9, 1, 3)] {
        let mut host = Host::of("priority", &THREE[..routes]);
        let mut tries = 0;
        host.script("pa", move |_| {
            tries += 1;
            Reply::streaming(SECOND, End::Empty).when(tries <= empties)
        });
        host.script("pb", |_| Reply::down());
        host.fan_out(Start::Pooled, 1, 1);
        assert_eq!((host.finish(2 * MINUTE), host.sent_to("pa")), (failed, sent));
    }
}

#[test]
fn a_history_that_compaction_cannot_fit_goes_to_a_window_that_is_larger_or_unknown() {
    for (other_window, failed) in [(Some(1_000_000), 0), (None, 0), (Some(100_000), 1)] {
        let mut host = healthy("priority", &["pa", "pb"]);
        host.declare("pa", 200_000, None);
        if let Some(window) = other_window {
            host.declare("pb", window, None);
        }
        host.script("pa", |_| Reply::refuse("CONTEXT_WINDOW_EXCEEDED", "400 The prompt is too long"));
        host.fan_out(Start::Pooled, 1, 2);
        assert_eq!((host.finish(MINUTE), host.state_of("pa")), (failed, RouteState::Ready));
    }
}

#[test]
fn an_output_cap_is_lowered_to_what_the_new_route_gives() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    host.declare("pb", 200_000, Some(8192));
    let child = host.start(Start::Pooled);
    let caps =
        |host: &mut Host| [None, Some(64_000)].map(|cap| host.tell(|engine| engine.output_cap(&"0".into(), cap)));
    assert_eq!(caps(&mut host), [None, Some(64_000)]);
    host.fail(child, "SERVER", "503");
    assert_eq!(caps(&mut host), [None, Some(8192)]);
}

/// A child with a history of 100,000 tokens whose route goes down for so many seconds, on a host that compacts.
fn long_history(windows: &[(&str, u64)], down_for: u32) -> Host {
    let routes: Vec<_> = ["pa"].into_iter().chain(windows.iter().map(|(name, _)| *name)).collect();
    let mut host = healthy("priority", &routes);
    host.habits.compacts_on_switch = true;
    for (name, window) in windows {
        host.declare(name, *window, None);
    }
    let outage = host.now + SECOND..host.now + SECOND * (1 + down_for);
    host.script("pa", move |sent| Reply::down().when(outage.contains(&sent.at)));
    host.fan_out(Start::Pooled, 1, 2);
    host.children[0].prompt_bytes = 400_000;
    host
}

#[test]
fn a_move_passes_over_a_route_that_the_host_would_compact_for() {
    let mut host = long_history(&[("pb", 128_000), ("pc", 262_144)], 1000);
    assert_eq!((host.finish(3 * SECOND), &*host.children[0].route()), (0, "pc"));
}

#[test]
fn a_switch_that_the_host_refuses_all_the_same_loses_no_child() {
    let mut host = long_history(&[("pb", 128_000), ("pc", 131_072)], 30);
    assert_eq!((host.finish(MINUTE), &*host.children[0].route()), (0, "pa"));
    assert!(host.logged("could not fit its history"));
}

#[test]
fn a_step_that_the_host_fails_in_place_of_repeating_it_is_resumed() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    let (child, failure) = (host.start(Start::Pooled), Failure::new("SERVER", "503"));
    host.reply(0, &yardmaster_core::Outcome::Failed(failure.clone()));
    host.fail_turn(child, &failure);
    host.wait_until(SECOND, |host| host.sent_to("pb") == 1);
}

#[test]
fn a_parent_is_told_the_error_that_ended_the_turn_and_not_an_older_one() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    let child = host.start(Start::Pooled);
    host.fail(child, "SERVER", "503");
    host.interrupt(child);
    host.wait(10 * MINUTE);
    host.fail_turn(child, &Failure::new("UNKNOWN", "disk full"));
    assert!(host.children[child].report.contains("disk full"), "{}", host.children[child].report);
}

#[test]
fn with_failover_off_a_failure_moves_no_child_but_a_spent_budget_does() {
    let mut config = pool("priority", &["pa", "pb"]);
    config["failoverEnabled"] = json!(false);
    let mut host = Host::new(&config);
    host.configure(Row::Limits, &json!({ "budgets": [{ "per": "session", "tokens": 1000, "provider": "pa" }] }));
    host.script("*", |sent| Reply::down().when(sent.child == 0));
    for (failed, sent_to_other) in [(1, 0), (1, 1)] {
        host.fan_out(Start::Pooled, 1, 2);
        assert_eq!((host.finish(MINUTE), host.sent_to("pb")), (failed, sent_to_other));
    }
}
