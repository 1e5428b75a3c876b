//! Limits, declared and learned, and the queues behind them.

use serde_json::json;
use yardmaster_core::{Failure, Outcome, RouteState, Row};

use crate::host::{End, HOUR, Host, MINUTE, Reply, SECOND, Start, State, pool};

fn limited(strategy: &str, routes: &[&str], providers: &serde_json::Value) -> Host {
    let mut host = Host::of(strategy, routes);
    host.configure(Row::Limits, &json!({ "providers": providers }));
    host
}

fn refused(host: &Host) -> usize {
    host.sent.iter().filter(|sent| sent.was_refused).count()
}

#[test]
fn a_learned_limit_of_one_rises_again_with_or_without_a_main_agent_beside_it() {
    for has_main in [false, true] {
        let mut host = Host::of("round-robin", &["pa"]);
        if has_main {
            host.main_asks("pa");
            host.main_is_answered("pa");
        }
        let lifts = host.now + 5 * SECOND;
        host.script("pa", move |sent| Reply::throttle().when(sent.at < lifts && sent.at_provider >= 1));
        host.fan_out(Start::Pooled, 8, 100);
        host.wait_until(MINUTE, |host| host.count(State::Sent) == 8);
    }
}

#[test]
fn a_throttle_beside_the_main_agents_request_teaches_a_limit_and_the_child_waits() {
    let mut host = Host::of("priority", &["pa"]);
    host.main_asks("pa");
    host.script("pa", |_| Reply::throttle());
    host.fan_out(Start::Pooled, 1, 1);
    for _ in 0..20 {
        host.wait(MINUTE / 2);
        host.tell(|engine| engine.main_progressed(&"pa".into()));
    }
    assert_eq!(host.status("pa").limit, Some(1));
    host.script("pa", |_| Reply::answer());
    host.main_is_answered("pa");
    assert_eq!(host.finish(2 * SECOND), 0);
}

#[test]
fn one_models_limit_holds_back_no_other_model() {
    let mut host = Host::of("round-robin", &["pa/m", "pa/n"]);
    host.script("*", |sent| Reply::throttle().when(sent.route == "pa/m" && sent.on_route >= 1));
    host.fan_out(Start::Pooled, 12, 20);
    host.wait_until(5 * SECOND, |host| host.sent.iter().any(|sent| sent.route == "pa/n" && sent.on_route >= 9));
    assert_eq!((host.status("pa/m").limit, host.status("pa/n").limit), (Some(1), None));
}

#[test]
fn a_limit_that_a_providers_models_share_is_learned_as_the_providers() {
    for (cap, children) in [(1, 2), (4, 12)] {
        let mut host = Host::of("round-robin", &["pa/m", "pa/n"]);
        host.script("pa", move |sent| Reply::throttle().when(sent.at_provider >= cap));
        host.fan_out(Start::Pooled, children, 10);
        let least = SECOND * u32::try_from(children * 10 / cap).unwrap();
        assert_eq!(host.finish(least.mul_f64(1.25)), 0);
        assert!(refused(&host) <= children + 12, "{} were refused", refused(&host));
    }
}

#[test]
fn a_model_that_refuses_everything_does_not_teach_its_provider_a_limit() {
    let mut host = Host::of("round-robin", &["pa/m", "pa/n"]);
    host.script("*", |sent| Reply::throttle().when(sent.route == "pa/m"));
    host.fan_out(Start::Pooled, 12, 10);
    assert_eq!(host.finish(14 * SECOND), 0);
}

#[test]
fn a_limit_a_minute_is_learned_as_such_whether_or_not_the_words_say_so() {
    for words in ["429 Over 20 requests per minute", "429 Too many requests"] {
        let mut host = Host::of("round-robin", &["pa"]);
        host.script("pa", move |sent| Reply::refuse("RATE_LIMIT", words).when(sent.in_last_minute >= 20));
        host.fan_out(Start::Pooled, 8, 20);
        assert_eq!(host.finish(8 * MINUTE), 0, "{words}");
        let learned = host.sent[0].at + 2 * MINUTE;
        let refused = host.sent.iter().filter(|sent| sent.was_refused && sent.at > learned).count();
        assert!(refused <= 25, "{words}: {refused} were refused");
    }
}

#[test]
fn a_brief_throttle_that_speaks_of_minutes_costs_seconds() {
    let mut host = Host::of("round-robin", &["pa"]);
    let (from, until) = (host.now + SECOND, host.now + 2 * SECOND);
    host.script("pa", move |sent| {
        Reply::refuse("RATE_LIMIT", "429 RPM exceeded").when((from..until).contains(&sent.at))
    });
    host.fan_out(Start::Pooled, 2, 10);
    assert_eq!(host.finish(15 * SECOND), 0);
}

#[test]
fn a_queue_waits_behind_a_request_that_makes_progress_but_not_for_ever_behind_a_hung_one() {
    for (reply, then) in [(Reply::streaming(HOUR, End::Answer), State::Waiting), (Reply::Hang, State::Failed)] {
        let mut host = limited("round-robin", &["pa"], &json!({ "pa": { "maxConcurrent": 1 } }));
        host.script("pa", move |_| reply.clone());
        host.start(Start::Named("pa"));
        let waiters = [host.start(Start::Pooled), host.start(Start::Named("pa"))];
        host.wait(HOUR / 2);
        assert_eq!(waiters.map(|child| host.children[child].state), [then; 2]);
    }
}

#[test]
fn nobody_waits_for_ever_for_what_a_hung_request_has_reserved_however_busy_other_providers_are() {
    let mut host = Host::of("round-robin", &["pa"]);
    host.configure(Row::Limits, &json!({ "budgets": [{ "provider": "pa", "per": "session", "tokens": 1000 }] }));
    host.script("pb", |_| Reply::streaming(HOUR, End::Answer));
    let [_, _, waiter] = [Start::Named("pa"), Start::Named("pb"), Start::Pooled].map(|start| host.start(start));
    host.wait(MINUTE);
    assert_eq!(host.children[waiter].state, State::Waiting);
    host.wait_until(10 * MINUTE, |host| host.children[waiter].state == State::Failed);
}

#[test]
fn a_route_that_failed_once_is_tried_again_while_the_request_queues_elsewhere() {
    let mut host = limited("priority", &["pa", "pb"], &json!({ "pb": { "maxConcurrent": 1 } }));
    host.start(Start::Named("pb"));
    let child = host.start(Start::Pooled);
    host.fail(child, "SERVER", "503");
    host.wait_until(SECOND, |host| host.sent_to("pa") == 2);
}

#[test]
fn a_cancel_just_before_a_tick_loses_nobodys_turn() {
    let mut host = limited("round-robin", &["pa"], &json!({ "pa": { "requestsPerMinute": 1 } }));
    host.habits.tick_delay = SECOND * 9 / 10;
    let [first, second, third] = [(); 3].map(|()| host.start(Start::Pooled));
    host.answer(first);
    host.wait(MINUTE + SECOND * 501 / 1000);
    host.interrupt(third);
    let late = host.start(Start::Pooled);
    host.wait_until(2 * MINUTE, |host| host.sent.len() == 3);
    assert_eq!(host.sent.iter().map(|sent| sent.child).collect::<Vec<_>>(), [first, second, late]);
}

#[test]
fn a_named_child_is_neither_held_by_a_learned_limit_nor_overtaken() {
    let mut host = limited("priority", &["pa"], &json!({ "pa": { "maxConcurrent": 2 } }));
    let [served, _] = [(); 2].map(|()| host.start(Start::Pooled));
    let pause = Failure { provider_retry_after_ms: Some(30_000.0), ..Failure::new("RATE_LIMIT", "429") };
    host.reply(1, &Outcome::Failed(pause));
    let [_, second] = [(); 2].map(|()| host.start(Start::Named("pa")));
    host.answer(served);
    let third = host.start(Start::Named("pa"));
    assert_eq!([second, third].map(|child| host.children[child].state), [State::Sent, State::Waiting]);
}

/// A child that has failed on `pa`, and for which a slot is held on `pb` while the host takes its time.
fn about_to_switch(limits: &serde_json::Value) -> Host {
    let mut host = Host::of("priority", &["pa", "pb"]);
    host.configure(Row::Limits, limits);
    host.habits.repeat_delay = 20 * SECOND;
    host.start(Start::Pooled);
    host.reply(0, &Outcome::Failed(Failure::new("SERVER", "503")));
    assert_eq!((host.children[0].state, &*host.children[0].route()), (State::Repeating, "pb"));
    host
}

#[test]
fn a_held_slot_is_not_used_once_its_route_is_unlisted() {
    let mut host = about_to_switch(&json!({}));
    host.configure(Row::Pool, &pool("priority", &["pa", "pc"]));
    host.wait_until(MINUTE, |host| host.children[0].state == State::Sent);
    assert_eq!(host.sent_to("pb"), 0);
}

#[test]
fn a_held_slot_is_not_used_once_its_budget_is_spent() {
    let budget = |tokens| json!({ "budgets": [{ "per": "session", "tokens": tokens, "provider": "pb" }] });
    let mut host = about_to_switch(&budget(1_000_000));
    let named = host.start(Start::Named("pb"));
    host.answer(named);
    host.configure(Row::Limits, &budget(1000));
    assert_eq!(host.state_of("pb"), RouteState::OverBudget);
    host.wait_until(MINUTE, |host| host.children[0].state == State::Sent);
    assert_eq!(host.sent_to("pb"), 1);
}

#[test]
fn compaction_keeps_to_a_declared_limit_and_takes_the_slot_held_for_its_step() {
    let mut host = limited("priority", &["pa"], &json!({ "pa": { "maxConcurrent": 1 } }));
    host.habits.repeat_delay = 10 * SECOND;
    let child = host.start(Start::Pooled);
    host.reply(0, &Outcome::Failed(Failure::new("SERVER", "503")));
    host.wait_until(SECOND, |host| host.children[child].state == State::Repeating);
    host.compact(child);
    assert_eq!(host.open().len(), 1);

    let other = host.delegate(Start::Pooled);
    host.compact(other);
    assert_eq!(host.open().len(), 1);
}

#[test]
fn compaction_stops_under_a_spent_budget() {
    let mut host = Host::of("priority", &["pa"]);
    host.configure(Row::Limits, &json!({ "budgets": [{ "per": "session", "tokens": 1000 }] }));
    let child = host.start(Start::Pooled);
    host.answer(child);
    host.compact(child);
    assert_eq!(host.sent.len(), 1);
}

#[test]
fn under_adaptive_children_spread_over_unlike_limits_in_proportion() {
    let mut host = Host::of("adaptive", &["pa", "pb", "pc"]);
    for (provider, cap) in [("pa", 1), ("pb", 3), ("pc", 8)] {
        host.script(provider, move |sent| Reply::throttle().when(sent.at_provider >= cap));
    }
    host.fan_out(Start::Pooled, 24, 6);
    assert_eq!(host.finish(14 * SECOND), 0, "twelve slots need 12 s");
}
