//! What is reported is what is so.

use serde_json::{Value, json};
use yardmaster_core::{ChildState, Command, Dispatch, Effect, Engine, HostFacts, Instant, Row, StoredRun};

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn engine(pool: &Value) -> Engine {
    let mut engine = Engine::new(1);
    engine.at(Instant::from_millis(1_800_000_000_000)).configure(Row::Pool, Some(&pool.to_string()), &[]);
    engine
}

fn delegate(engine: &mut Engine, id: &str) -> Dispatch {
    let child = json!({ "id": id, "label": "A secret task", "session": "main", "parent": "main" });
    engine.dispatch(parse(json!({ "child": child, "requested": {}, "fork": false, "takesRoute": true })))
}

fn routes(engine: &mut Engine, typed: &str) -> String {
    let host = HostFacts { session: Some("main".into()), ..HostFacts::default() };
    engine.command(&Command::parse(typed), &host).text.en
}

#[test]
fn a_reset_names_the_routes_that_it_could_not_bring_back() {
    let mut engine = engine(&json!({ "models": ["a/m", "b/m"] }));
    let route = json!({ "provider": "b", "model": "m" });
    engine.learn_catalog(parse(json!([{ "route": route, "error": "no such model", "efforts": [] }])));
    let answer = routes(&mut engine, "reset");
    assert!(answer.starts_with("In use: a/m.\n\nStill out of use") && answer.contains("b/m: skipped"), "{answer}");
}

#[test]
fn children_that_were_held_and_stopped_or_refused_are_in_the_receipt() {
    let mut engine = engine(&json!({ "models": ["a/m"] }));
    delegate(&mut engine, "first");
    delegate(&mut engine, "held");
    assert!(engine.hold(&"held".into()));
    engine.child_ended(&"held".into(), None);
    engine.child_ended(&"first".into(), Some("completed"));
    let route = json!({ "provider": "a", "model": "m" });
    engine.learn_catalog(parse(json!([{ "route": route, "error": "gone", "efforts": [] }])));
    std::assert_matches!(delegate(&mut engine, "refused"), Dispatch::Refuse { .. });
    assert!(routes(&mut engine, "").contains("1 finished, 0 failed, 2 never started"));
}

#[test]
fn after_a_restart_a_childs_own_session_finds_its_run_without_its_label() {
    let pool = json!({ "models": ["a/m"] });
    let mut before = engine(&pool);
    delegate(&mut before, "child");
    before.child_ended(&"child".into(), Some("completed"));
    let stored = |effect| if let Effect::Run { run } = effect { Some(run) } else { None };
    let run: StoredRun = before.outbox().effects.into_iter().filter_map(stored).next_back().unwrap();
    assert!(!run.report.contains("secret"));

    let mut after = engine(&pool);
    assert!(after.lacks_runs(&"child".into()));
    after.recall_runs(&"child".into(), &[run]);
    assert!(!after.lacks_runs(&"child".into()) && !after.lacks_runs(&"main".into()));
    let status = after.status(Some(&"child".into()));
    assert_eq!(status.children[0].state, ChildState::Finished);
    assert_eq!(status.children[0].whereabouts().unwrap().route.to_string(), "a/m");
    assert_eq!(status.receipt.unwrap().finished, 1);
}

#[test]
fn a_call_of_a_policy_that_the_host_cannot_serve_is_in_the_receipt() {
    let mut engine = engine(&json!({}));
    let policy = json!({ "provider": "gone", "model": "m", "reasoningEfforts": ["low"] });
    engine.configure(Row::Routed, Some(&json!({ "rootModels": ["p"], "models": { "p": policy } }).to_string()), &[]);
    let arguments = json!({ "model": "p", "reasoning_effort": "low", "description": "d", "prompt": "p" });
    let permit = engine.authorize(&"main".into(), 0, &arguments.to_string());
    let child = json!({ "id": "c", "label": "d", "session": "main", "parent": "main" });
    let call = json!({ "permit": permit, "objections": ["no such provider"] });
    engine.dispatch(parse(json!({ "child": child, "requested": {}, "fork": false, "takesRoute": true, "call": call })));
    assert!(routes(&mut engine, "").contains("0 finished, 0 failed, 1 never started"));
}

#[test]
fn trouble_that_only_running_shows_is_an_alert_at_its_setting_until_it_passes() {
    let mut engine = engine(&json!({ "models": ["a/m"] }));
    engine.tool_rejected(Some("the name is taken"));
    assert_eq!(engine.alerts()[0].place, Some((Row::Routed, vec!["toolName".into()])));
    assert_eq!(engine.observed_problems(), engine.problems());
    engine.tool_rejected(None);
    assert_eq!(engine.alerts(), []);
}
