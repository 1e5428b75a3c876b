//! Random histories of events. [`Host`] checks each order on the way, so nothing is ever sent to an unlisted route or
//! past a declared limit. The tests check how things stand and how they end.

use std::time::Duration;

use proptest::{collection::vec, option, prelude::*, sample::Index, sample::select, test_runner::RngSeed};
use serde_json::{Map, Value, json};
use yardmaster_core::{Effect, Failure, Outcome, RouteState, Row};

use crate::host::{Child, HOUR, Habits, Host, Reply, Start, State, route};

const PROVIDERS: [&str; 3] = ["pa", "pb", "pc"];
const ROUTES: [&str; 5] = ["pa/m", "pa/n", "pb/m", "pb/n", "pc/m"];

#[derive(Clone, Debug)]
enum Event {
    Start(Start),
    Ask(Index),
    Compact(Index),
    Interrupt(Index),
    End(Index),
    Wake(Index),
    /// Of an open connection.
    Flow(Index, Duration),
    Reply(Index, Outcome),
    Wait(Duration),
    Pause(Duration),
    EditPool(Value),
    EditBudgets(Value),
    MainStep(&'static str, Duration),
    Reset,
}

#[derive(Clone, Debug)]
struct History {
    habits: Habits,
    pool: Value,
    limits: Value,
    events: Vec<Event>,
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub(crate) fn strategy() -> impl Strategy<Value = &'static str> {
    select(&["round-robin", "random", "priority", "adaptive"])
}

pub(crate) fn habits() -> impl Strategy<Value = Habits> {
    let delay = |choices: &'static [u64]| select(choices).prop_map(Duration::from_millis);
    (delay(&[0, 20, 20, 700, 5000]), delay(&[0, 3, 200, 900]), select(&[2, 8, usize::MAX]), any::<bool>()).prop_map(
        |(repeat_delay, tick_delay, max_active, compacts_on_switch)| Habits {
            repeat_delay,
            tick_delay,
            max_active,
            compacts_on_switch,
        },
    )
}

fn pool() -> impl Strategy<Value = Value> {
    let entry = (select(&ROUTES), 1..4, option::weighted(0.2, 0..20_000)).prop_map(|(name, weight, standby)| {
        json!({ "provider": route(name).provider, "model": route(name).model, "weight": weight, "standbyAfterMs": standby })
    });
    (vec(entry, 1..5), strategy(), prop::bool::weighted(0.9), select(vec![vec![], vec!["AUTH", "INVALID_REQUEST"]])).prop_map(
        |(models, strategy, on, codes)| json!({ "models": models, "strategy": strategy, "failoverEnabled": on, "failoverOn": codes }),
    )
}

fn budgets() -> impl Strategy<Value = Value> {
    let budget = (select(&PROVIDERS), select(&["session", "day"]), 1..20_000)
        .prop_map(|(provider, per, tokens)| json!({ "provider": provider, "per": per, "tokens": tokens }));
    vec(budget, 0..2).prop_map(Value::from)
}

fn limits() -> impl Strategy<Value = Value> {
    let provider = (select(&PROVIDERS), option::of(1..4), option::weighted(0.2, 1..20))
        .prop_map(|(id, most, rate)| (id.to_owned(), json!({ "maxConcurrent": most, "requestsPerMinute": rate })));
    (vec(provider, 0..4), budgets(), 1000..60_000).prop_map(|(providers, budgets, wait)| {
        json!({ "providers": Map::from_iter(providers), "budgets": budgets, "maxWaitMs": wait })
    })
}

fn failure() -> impl Strategy<Value = Failure> {
    let kinds = [
        ("SERVER", "503"),
        ("RATE_LIMIT", "429"),
        ("RATE_LIMIT", "429 Retry in 3 seconds"),
        ("RATE_LIMIT", "429 Too many requests per minute"),
        ("QUOTA", "Your quota resets in 20 seconds"),
        ("QUOTA", "402"),
        ("AUTH", "401"),
        ("INVALID_REQUEST", "400"),
        ("INVALID_REQUEST", "400 content_filter"),
        ("CONTEXT_WINDOW_EXCEEDED", "400 The prompt is too long"),
        ("PI_AI_ERROR", "Something else"),
    ];
    select(kinds.map(|(code, message)| Failure::new(code, message)).to_vec())
}

fn event() -> impl Strategy<Value = Event> {
    let pick = any::<Index>;
    let time = || (0..17_u32).prop_map(|power| Duration::from_millis(2_u64.pow(power)));
    let start = prop_oneof![6 => Just(Start::Pooled), 2 => select(&ROUTES).prop_map(Start::Named), 1 => Just(Start::Policy("p"))];
    let outcome = prop_oneof![10 => Just(Outcome::Answered), 1 => Just(Outcome::Empty), 10 => failure().prop_map(Outcome::Failed)];
    prop_oneof![
        8 => start.prop_map(Event::Start),
        12 => pick().prop_map(Event::Ask),
        2 => pick().prop_map(Event::Compact),
        2 => pick().prop_map(Event::Interrupt),
        2 => pick().prop_map(Event::End),
        2 => pick().prop_map(Event::Wake),
        5 => (pick(), time()).prop_map(|(stream, length)| Event::Flow(stream, length)),
        20 => (pick(), outcome).prop_map(|(stream, outcome)| Event::Reply(stream, outcome)),
        10 => time().prop_map(Event::Wait),
        1 => time().prop_map(Event::Pause),
        1 => pool().prop_map(Event::EditPool),
        1 => budgets().prop_map(Event::EditBudgets),
        1 => (select(&PROVIDERS), time()).prop_map(|(provider, length)| Event::MainStep(provider, length)),
        1 => Just(Event::Reset),
    ]
}

fn history() -> impl Strategy<Value = History> {
    (habits(), pool(), limits(), vec(event(), 0..200)).prop_map(|(habits, pool, limits, events)| History {
        habits,
        pool,
        limits,
        events,
    })
}

/// Plays a history, and `check`s the host after each event.
fn replay(History { habits, pool, mut limits, events }: History, check: impl Fn(&mut Host)) -> Host {
    let mut host = Host::new(&pool);
    host.habits = habits;
    host.configure(Row::Limits, &limits);
    let policy = json!({ "provider": "pb", "model": "n", "reasoningEfforts": ["default"], "fallbacks": [route("pc")] });
    host.configure(Row::Routed, &json!({ "rootModels": ["p"], "models": { "p": policy } }));
    host.declare("pa/n", 70_000, None);
    host.start(Start::Pooled);
    for event in events {
        let (all, open) = (host.children.len(), host.open());
        match event {
            Event::Start(start) => drop(host.start(start)),
            Event::Ask(child) => host.ask(child.index(all)),
            Event::Compact(child) => host.compact(child.index(all)),
            Event::Interrupt(child) => host.interrupt(child.index(all)),
            Event::End(child) => host.end(child.index(all)),
            Event::Wake(child) => host.wake(child.index(all)),
            Event::Flow(..) | Event::Reply(..) if open.is_empty() => {}
            Event::Flow(stream, length) => host.flow(*stream.get(&open), length),
            Event::Reply(stream, outcome) => host.reply(*stream.get(&open), &outcome),
            Event::Wait(time) => host.wait(time),
            Event::Pause(time) => host.pause(time),
            Event::EditPool(pool) => host.configure(Row::Pool, &pool),
            Event::EditBudgets(budgets) => {
                limits["budgets"] = budgets;
                host.configure(Row::Limits, &limits);
            }
            Event::MainStep(provider, length) => {
                host.main_asks(provider);
                host.wait(length);
                host.main_is_answered(provider);
            }
            Event::Reset => host.tell(|engine| engine.reset(None)),
        }
        check(&mut host);
    }
    host
}

/// Has every provider `reply` so from now on, and lets time pass until no step is open.
fn drain(host: &mut Host, reply: Reply) {
    host.script("*", move |_| reply.clone());
    for stream in host.open() {
        host.reply(stream, &Outcome::Answered);
    }
    host.wait_until(6 * HOUR, |host| {
        assert!(host.children.iter().all(|child| child.attempts < 200), "a step is retried without bound");
        !host.children.iter().any(Child::has_open_step)
    });
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn nobody_queues_for_a_route_that_is_ready_and_has_room(history in history()) {
        replay(history, |host| {
            let idle = host.statuses().into_iter().find(|route| route.state == RouteState::Ready && route.queued > 0);
            assert_eq!(idle, None);
        });
    }

    #[test]
    fn every_wait_ends_once_providers_answer(history in history()) {
        drain(&mut replay(history, |_| ()), Reply::answer());
    }

    #[test]
    fn every_wait_ends_however_providers_keep_failing(history in history(), failure in failure()) {
        drain(&mut replay(history, |_| ()), Reply::Refuse(failure));
    }

    #[test]
    fn no_pooled_child_waits_for_ever_behind_requests_that_hang(history in history()) {
        let mut host = replay(history, |_| ());
        host.wait_until(6 * HOUR, |host| host.count(State::Waiting) == 0);
    }

    #[test]
    fn when_all_have_ended_every_request_is_booked_and_nothing_is_left(history in history()) {
        let mut host = replay(history, |_| ());
        (0..host.children.len()).for_each(|child| host.end(child));
        let rows = host.effects.iter().filter(|effect| matches!(effect, Effect::Record { .. })).count();
        prop_assert_eq!(rows, host.sent.len());
        let routes = host.statuses();
        prop_assert!(routes.iter().all(|route| route.in_flight == 0 && route.queued == 0), "{routes:?}");
        prop_assert!(host.is_quiet());
    }
}
