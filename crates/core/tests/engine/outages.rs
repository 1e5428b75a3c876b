//! Rests, probes, and waiting while a whole pool is out.

use serde_json::json;
use yardmaster_core::{RouteState, Row};

use crate::host::{End, HOUR, Host, MINUTE, Reply, SECOND, Start, State};

#[test]
fn a_pool_that_is_wholly_out_is_probed_by_turns_about_once_a_second() {
    let mut host = Host::of("adaptive", &["pa", "pb", "pc"]);
    host.script("*", |_| Reply::throttle());
    host.fan_out(Start::Pooled, 12, 1);
    host.wait(10 * SECOND);
    let before = host.sent.len();
    host.wait(9 * SECOND);
    let probes: Vec<_> = host.sent[before..].iter().map(|sent| &sent.route).collect();
    assert!((8..=10).contains(&probes.len()), "{probes:?}");
    assert!(probes.array_windows().all(|[a, b, c]| a != b && a != c), "{probes:?}");
}

#[test]
fn children_fail_after_max_wait_and_their_parent_is_told_the_route_the_error_and_how_to_resume() {
    let mut host = Host::of("round-robin", &["pa"]);
    host.script("pa", |_| Reply::down());
    host.fan_out(Start::Pooled, 3, 1);
    host.wait(54 * SECOND);
    assert_eq!((host.count(State::Failed), host.finish(8 * SECOND)), (0, 3));
    for words in ["pa/m", "Service unavailable", "send_message"] {
        assert!(host.children[2].report.contains(words), "{}", host.children[2].report);
    }
}

#[test]
fn after_an_outage_of_every_route_children_go_on_where_their_prompts_are_cached() {
    for strategy in ["adaptive", "round-robin"] {
        let mut host = Host::of(strategy, &["pa", "pb", "pc"]);
        let outage = host.now + SECOND * 3 / 2..host.now + 22 * SECOND;
        host.script("*", move |sent| Reply::throttle().when(outage.contains(&sent.at)));
        host.fan_out(Start::Pooled, 9, 3);
        host.wait(SECOND / 2);
        let homes: Vec<_> = host.children.iter().map(crate::host::Child::route).collect();
        host.children.iter_mut().for_each(|child| child.prompt_bytes = 400_000);
        assert_eq!(host.finish(MINUTE), 0);
        let moved = host.children.iter().zip(homes).filter(|(child, home)| child.route() != *home).count();
        assert!(moved <= 1, "{strategy}: only the child that probed may have moved, but {moved} did");
    }
}

#[test]
fn time_spent_streaming_does_not_count_as_failing() {
    let mut host = Host::of("round-robin", &["pa"]);
    let cut = Reply::streaming(70 * SECOND, End::Fail(yardmaster_core::Failure::new("TRANSPORT", "terminated")));
    let mut replies = vec![Reply::answer(), cut, Reply::throttle()];
    host.script("pa", move |_| replies.pop().unwrap());
    host.fan_out(Start::Pooled, 1, 1);
    assert_eq!(host.finish(2 * MINUTE), 0);
}

#[test]
fn an_idle_child_does_not_stand_for_a_probe() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    let [idle, refused] = [(); 2].map(|()| host.delegate(Start::Pooled));
    host.ask(idle);
    host.answer(idle);
    host.ask(refused);
    host.wait(SECOND / 10);
    host.fail(refused, "RATE_LIMIT", "429");
    assert_eq!(host.state_of("pa"), RouteState::Resting);
    host.end(refused);
    host.wait(HOUR);
    let next = host.start(Start::Pooled);
    assert_eq!(host.children[next].route(), "pa");
}

#[test]
fn a_policys_children_start_on_its_own_route_once_a_rest_is_over_and_wait_for_the_probe() {
    let mut host = Host::of("priority", &["pz"]);
    let fallbacks = [json!({ "provider": "pb", "model": "m" })];
    let policy = json!({ "provider": "pa", "model": "m", "reasoningEfforts": ["default"], "fallbacks": fallbacks });
    host.configure(Row::Routed, &json!({ "rootModels": ["p"], "models": { "p": policy } }));
    let refused = host.start(Start::Policy("p"));
    host.fail(refused, "RATE_LIMIT", "429");
    host.end(refused);
    host.wait(HOUR);
    let before = host.sent_to("pb");
    host.script("pa", |sent| Reply::throttle().when(sent.at_provider >= 2));
    host.fan_out(Start::Policy("p"), 6, 2);
    assert_eq!((host.finish(MINUTE), host.sent_to("pb")), (0, before));
}

#[test]
fn a_late_failure_does_not_undo_a_recovery() {
    let mut host = Host::of("priority", &["pa"]);
    let [first, slow] = [(); 2].map(|()| host.start(Start::Pooled));
    host.wait(SECOND);
    host.fail(first, "QUOTA", "402");
    host.wait_until(10 * SECOND, |host| host.children[first].state == State::Sent);
    host.answer(first);
    host.fail(slow, "QUOTA", "402");
    assert_eq!(host.state_of("pa"), RouteState::Ready);
}

#[test]
fn old_timeouts_do_not_rest_a_route_that_has_answered_since() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    let hung = [(); 3].map(|()| host.start(Start::Named("pa")));
    host.wait(299 * SECOND);
    let child = host.start(Start::Pooled);
    host.answer(child);
    for child in hung {
        host.fail(child, "TIMEOUT", "The stream was idle for too long");
    }
    assert_eq!(host.state_of("pa"), RouteState::Ready);
}

#[test]
fn a_passing_error_does_not_erase_a_stated_reset() {
    let mut host = Host::of("priority", &["pa"]);
    let spent = host.start(Start::Pooled);
    host.fail(spent, "QUOTA", "Your quota resets in 10 minutes");
    let stated = host.status("pa").resets_at;
    let named = host.start(Start::Named("pa"));
    host.fail(named, "SERVER", "503");
    assert!(stated.is_some());
    assert_eq!((host.status("pa").resets_at, host.status("pa").until), (stated, stated));
}

#[test]
fn of_two_stated_resets_the_later_wins() {
    let mut host = Host::of("priority", &["pa", "pb"]);
    let [one, other] = [(); 2].map(|()| host.start(Start::Pooled));
    host.fail(one, "QUOTA", "Your quota resets in 20 seconds");
    host.fail(other, "QUOTA", "Your quota resets in 10 minutes");
    assert!(host.status("pa").until.unwrap() - host.now > 9 * MINUTE);
}

#[test]
fn those_who_wait_for_a_slow_probe_outlast_it() {
    let mut host = Host::of("priority", &["pa"]);
    let cut = Reply::streaming(2 * MINUTE, End::Fail(yardmaster_core::Failure::new("TRANSPORT", "terminated")));
    let mut replies = vec![Reply::after(100 * SECOND), cut.clone(), cut.clone(), cut];
    host.script("pa", move |_| replies.pop().unwrap_or(Reply::answer()));
    host.fan_out(Start::Pooled, 3, 1);
    assert_eq!(host.finish(5 * MINUTE), 0);
}

#[test]
fn a_throttle_that_reads_like_a_spent_plan_costs_seconds_and_no_child() {
    for words in ["429 You exceeded your current quota", "402 Your quota resets in 3 days"] {
        let mut host = Host::of("round-robin", &["pa"]);
        host.configure(Row::Limits, &json!({ "maxWaitMs": 1000 }));
        let until = host.now + SECOND;
        host.script("pa", move |sent| Reply::refuse("QUOTA", words).when(sent.at < until));
        host.fan_out(Start::Pooled, 6, 2);
        assert_eq!(host.finish(5 * SECOND), 0, "{words}");
    }
}

#[test]
fn a_plan_that_is_really_spent_fails_its_children_in_seconds_and_a_top_up_needs_no_reset() {
    let mut host = Host::of("round-robin", &["pa"]);
    host.script("pa", |_| Reply::refuse("QUOTA", "429 You exceeded your current quota"));
    host.fan_out(Start::Pooled, 6, 2);
    assert_eq!((host.finish(7 * SECOND), host.sent.len()), (6, 8));
    host.script("pa", |_| Reply::answer());
    host.wait(6 * SECOND);
    host.fan_out(Start::Pooled, 6, 2);
    assert_eq!(host.finish(3 * SECOND), 6);
}

#[test]
fn a_child_waits_for_the_probe_of_its_own_route_when_another_is_back_first() {
    let mut host = Host::of("round-robin", &["pa", "pb", "pc"]);
    let outage = host.now + 2 * SECOND..host.now + 5 * SECOND;
    host.script("*", move |sent| Reply::down().when(outage.contains(&sent.at)));
    host.fan_out(Start::Pooled, 18, 5);
    assert_eq!(host.finish(MINUTE), 0);
    let moved = host.children.iter().enumerate().filter(|(nth, child)| child.route() != ["pa", "pb", "pc"][nth % 3]);
    assert!(moved.count() <= 3, "only the probes may have moved");
}

#[test]
fn a_step_that_queues_between_its_failures_gives_up_all_the_same() {
    let mut host = Host::of("adaptive", &["pa/m", "pa/n"]);
    let limits = json!({ "providers": { "pa": { "requestsPerMinute": 1 } }, "maxWaitMs": 1000 });
    host.configure(Row::Limits, &limits);
    host.script("pa", |sent| Reply::refuse("RATE_LIMIT", "429 Retry in 3 seconds").when(sent.child > 0));
    host.fan_out(Start::Pooled, 3, 1);
    host.wait(HOUR);
    assert_eq!(host.count(State::Failed), 2);
}
