//! Random histories of events. [`Host`] checks each order on the way; the tests check how things end.

use std::time::Duration;

use proptest::{collection::vec, option, prelude::*, sample::Index, sample::select, test_runner::RngSeed};
use serde_json::{Map, Value, json};
use yardmaster_core::{Failure, Row};

use crate::host::{Host, State};

const PROVIDERS: [&str; 4] = ["pa", "pb", "pc", "pd"];

#[derive(Clone, Debug)]
enum Event {
    Start(Option<&'static str>),
    Ask(Index),
    Progress(Index),
    Answer(Index),
    Fail(Index, Failure),
    Silent(Index),
    Cancel(Index),
    End(Index),
    Wait(Duration),
    Edit(Row, Value),
    MainStep(&'static str),
    Reset,
}

fn pool() -> impl Strategy<Value = Value> {
    let entry = (select(&PROVIDERS), 1..4, option::weighted(0.2, 0..20_000)).prop_map(|(provider, weight, standby)| {
        json!({ "provider": provider, "model": "m", "weight": weight, "standbyAfterMs": standby })
    });
    let strategy = select(&["round-robin", "random", "priority", "adaptive"]);
    (vec(entry, 1..5), strategy, prop::bool::weighted(0.9), select(vec![vec![], vec!["AUTH", "INVALID_REQUEST"]])).prop_map(
        |(models, strategy, on, codes)| json!({ "models": models, "strategy": strategy, "failoverEnabled": on, "failoverOn": codes }),
    )
}

fn limits() -> impl Strategy<Value = Value> {
    let provider = (select(&PROVIDERS), option::of(1..4), option::weighted(0.2, 1..20))
        .prop_map(|(id, most, rate)| (id.to_owned(), json!({ "maxConcurrent": most, "requestsPerMinute": rate })));
    let budget = (select(&PROVIDERS), select(&["session", "day"]), 1..20_000)
        .prop_map(|(provider, per, tokens)| json!({ "provider": provider, "per": per, "tokens": tokens }));
    (vec(provider, 0..4), vec(budget, 0..2), 1..60_000).prop_map(|(providers, budgets, wait)| {
        json!({ "providers": Map::from_iter(providers), "budgets": budgets, "maxWaitMs": wait })
    })
}

fn failure() -> impl Strategy<Value = Failure> {
    let kinds = [
        ("SERVER", "503"),
        ("RATE_LIMIT", "429"),
        ("RATE_LIMIT", "429 Retry in 3 seconds"),
        ("QUOTA", "Your quota resets in 20 seconds"),
        ("QUOTA", "402"),
        ("AUTH", "401"),
        ("INVALID_REQUEST", "400"),
        ("PI_AI_ERROR", "Something else"),
    ];
    select(kinds.map(|(code, message)| Failure::new(code, message)).to_vec())
}

fn event() -> impl Strategy<Value = Event> {
    let child = any::<Index>;
    prop_oneof![
        8 => option::weighted(0.2, select(&PROVIDERS)).prop_map(Event::Start),
        12 => child().prop_map(Event::Ask),
        6 => child().prop_map(Event::Progress),
        10 => child().prop_map(Event::Answer),
        10 => (child(), failure()).prop_map(|(child, failure)| Event::Fail(child, failure)),
        1 => child().prop_map(Event::Silent),
        2 => child().prop_map(Event::Cancel),
        2 => child().prop_map(Event::End),
        8 => (0..17_u32).prop_map(|power| Event::Wait(Duration::from_millis(2_u64.pow(power)))),
        1 => pool().prop_map(|pool| Event::Edit(Row::Pool, pool)),
        1 => limits().prop_map(|limits| Event::Edit(Row::Limits, limits)),
        1 => select(&PROVIDERS).prop_map(Event::MainStep),
        1 => Just(Event::Reset),
    ]
}

fn history() -> impl Strategy<Value = (Value, Value, Vec<Event>)> {
    (pool(), limits(), vec(event(), 0..200))
}

fn replay((pool, limits, events): (Value, Value, Vec<Event>)) -> Host {
    let mut host = Host::new(&pool);
    host.configure(Row::Limits, &limits);
    host.start(None);
    for event in events {
        let (all, sending) = (host.children.len(), host.sending());
        let sender = |child: Index| if sending.is_empty() { 0 } else { *child.get(&sending) };
        match event {
            Event::Start(named) => {
                let child = host.start(named);
                host.ask(child);
            }
            Event::Ask(child) => host.ask(child.index(all)),
            Event::Progress(child) => host.progress(sender(child)),
            Event::Answer(child) => host.answer(sender(child)),
            Event::Fail(child, failure) => host.fail(sender(child), failure),
            Event::Silent(child) => host.fall_silent(sender(child)),
            Event::Cancel(child) => host.cancel(child.index(all)),
            Event::End(child) => host.end(child.index(all)),
            Event::Wait(time) => host.wait(time),
            Event::Edit(row, config) => host.configure(row, &config),
            Event::MainStep(provider) => host.tell(|engine| {
                engine.main_sent(&provider.into(), Some(&"main".into()));
                engine.main_settled(&provider.into());
            }),
            Event::Reset => host.tell(|engine| engine.reset(None)),
        }
    }
    host
}

/// Has every request in flight `served`, and lets time pass, until no step is open.
fn drain(host: &mut Host, served: impl Fn(&mut Host, usize)) {
    let give_up = host.now + Duration::from_secs(24 * 60 * 60);
    while host.children.iter().any(|child| matches!(child.state, State::Waiting | State::Sent)) {
        if let Some(&child) = host.sending().first() {
            assert!(host.children[child].attempts < 200, "a step is retried without bound");
            served(host, child);
        } else {
            assert!(host.wake() && host.now < give_up, "a request waits for something that never comes");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_child_runs_on_an_unlisted_route_and_every_wait_ends_once_providers_answer(history in history()) {
        drain(&mut replay(history), Host::answer);
    }

    #[test]
    fn no_step_is_retried_without_bound_however_providers_keep_failing(history in history(), failure in failure(), delay in 0..3000_u64) {
        drain(&mut replay(history), |host, child| {
            host.wait(Duration::from_millis(delay));
            host.fail(child, failure.clone());
        });
    }

    #[test]
    fn every_attempt_is_settled_once_and_leaves_no_slot_or_timer(history in history()) {
        let mut host = replay(history);
        (0..host.children.len()).for_each(|child| host.end(child));
        prop_assert_eq!(host.rows, host.sent.len());
        let routes = host.engine.status(None).routes;
        prop_assert!(routes.iter().all(|route| route.in_flight == 0 && route.queued == 0), "{routes:?}");
        prop_assert!(!host.wake());
    }
}
