//! The promises that rest on how the host behaves.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use yardmaster_testkit::{Call, Fault, Reply, Request, Role, Template};

use super::start;
use crate::words::{POLICIES, ROUTED, UNLOADED, limits, mentions, named, overloaded, pool, priority, routed, row, spent};
use crate::world::{Scene, World};

#[test]
fn p1_the_main_agent_is_never_moved_delayed_or_cut() {
    let tight = "silenceTimeoutMs: 1000, providers: { root: { maxConcurrent: 1, requestsPerMinute: 1 } }, \
                 budgets: [{ per: session, tokens: 1 }]";
    let mut world = start(&(pool(&["root", "pa"], "strategy: adaptive") + &limits(tight)));
    let idle = || Reply::calls([Call::new("job_list", json!({}))]);
    let slow = Reply { delay: Duration::from_millis(2500), ..idle() };
    for reply in [slow, Reply::fault(overloaded()), idle(), idle(), idle(), idle(), idle(), Reply::fault(spent())] {
        world.providers.answer(&world.main(), reply);
    }
    assert_eq!(world.exit_code(), Some(1));
    let requests = world.providers.requests();
    assert_eq!(requests.len(), 8);
    assert!(requests.iter().all(|request| request.provider == "root") && requests[0].answered());
    assert!(requests[7].started - requests[0].started < Duration::from_secs(120), "it was held to a request a minute");
    mentions(&world.host.stderr(), &["dsh: QUOTA"]);
}

#[test]
fn p3_a_route_that_the_caller_named_is_never_moved_or_cut() {
    let world = start(&(pool(&["pa", "pb"], "strategy: adaptive") + &limits("silenceTimeoutMs: 1000")));
    world.steps(1);
    world.providers.change("pa", |pa| *pa = pa.clone().timed(2500, 0));
    assert_eq!(world.delegate(0, &named("pa"))["stopReason"], "completed");
    assert_eq!(world.delegate(1, &json!({ "model": "m" }))["stopReason"], "completed");
    world.fail("pa", spent());
    assert_eq!(world.delegate(2, &named("pa"))["stopReason"], "error");
    assert_eq!(world.record().path(), ["pa", "root", "pa"]);
}

#[test]
fn p4_a_failed_childs_parent_hears_the_route_the_error_and_the_reset_time_and_the_prompt_is_kept() {
    let world = start(&pool(&["pa"], ""));
    world.fail("pa", Fault::status(429, "You exceeded your current quota. Try again in 3 hours."));
    let child = world.run(0);
    let heard = world.heard();
    mentions(&heard, &["pa/m", "You exceeded your current quota"]);
    let has_time_of_day =
        |line: &str| line.as_bytes().windows(5).any(|w| w[2] == b':' && w[1].is_ascii_digit() && w[3].is_ascii_digit());
    assert!(heard.lines().any(|line| line.contains("pa/m") && has_time_of_day(line)), "no reset time in:\n{heard}");

    world.mend("pa");
    world.command("/routes reset");
    world.call(Call::new("send_message", json!({ "agent_id": child, "message": "Try again." })));
    world.settle();
    assert_eq!(world.record().task(0).finished(), 1);
}

#[test]
fn p5_the_session_log_names_the_model_that_answered_and_opens_without_the_plugin() {
    let mut world = start(&(priority(&["pa", "pb"]) + &row(ROUTED, POLICIES) + &limits("maxWaitMs: 2s")));
    world.providers.script(|request| match (&*request.provider, request.step) {
        ("pa", 1) => Reply::fault(Fault::Cut),
        _ => Reply::work(request, 3),
    });
    let child = world.run(0);
    world.fail("pb", Fault::status(400, "The content was filtered"));
    world.run(1);
    world.mend("pb");
    world.call(routed(2, "deep", "high"));
    let session = world.session();
    world.finish();

    // The profile is put back as a host without the plugin has it.
    fs::remove_dir_all(world.home.profile().join("node_modules/dsh-yardmaster")).unwrap();
    let bare = Template::bare("headless").unwrap().path().join("profiles/headless/package.json");
    fs::copy(bare, world.home.profile().join("package.json")).unwrap();
    world.home.patch("[]").unwrap();
    world.relaunch(Some(&session));
    assert_eq!(world.ask("command", &json!("/routes")), Value::Null);

    let answers = world.logged(&child, "assistant/message");
    let logged: Vec<_> = answers.iter().map(|answer| answer["message"]["source"]["provider"].clone()).collect();
    assert_eq!(logged, ["pa", "pb", "pb"]);
    assert_eq!(logged, world.record().task(0).answered().path());
    world.steps(2);
    world.wake(&child, 3);
    assert_eq!(world.record().task(3).finished(), 1);
}

/// What the providers see of one small run, apart from the names that differ between any two runs.
fn observed(mut world: World) -> Vec<String> {
    let gate = world.hold_children();
    let child = world.spawn(0..1).remove(0);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(overloaded()));
    drop(gate);
    world.settle();
    world.fail("pa", spent());
    let failed = world.delegate(1, &named("pa"))["id"].as_str().unwrap().to_owned();
    world.heard();
    let names = [child, failed, world.session(), world.home.workspace().display().to_string()];
    world.finish();

    let describe = |r: &Request| {
        let said = [Role::System, Role::User, Role::Tool].map(|role| r.said(role));
        let text = format!("{:?} {said:?} {:?}", (&r.provider, &r.effort, r.max_tokens), r.tools);
        names.iter().fold(text, |text, name| text.replace(name, "_"))
    };
    let mut requests = world.providers.requests();
    requests.sort_by_key(|request| request.task);
    assert!(!world.home.path().join("yardmaster").exists(), "it made files");
    requests.iter().map(describe).chain([world.host.stderr()]).collect()
}

#[test]
fn p6_installed_but_unconfigured_it_changes_nothing() {
    let bare = Scene::new(&Template::bare("headless").unwrap(), super::super::GENERATION, &[]);
    assert_eq!(observed(start("[]")), observed(bare.start("[]")));
}

#[test]
fn p6_unloaded_it_leaves_nothing_behind() {
    let mut world = start(UNLOADED);
    world.run(0);
    world.ask("watchTimers", &Value::Null);
    let before = world.ask("footprint", &Value::Null);

    let tight = limits("providers: { pb: { requestsPerMinute: 1 } }, budgets: [{ per: day, tokens: 1000000 }]");
    world.edit(&(pool(&["pb"], "") + &row(ROUTED, POLICIES) + &tight));
    world.call(routed(1, "quick", "low"));
    // One child's silence is being timed, and others wait for an alarm.
    let gate = world.hold_children();
    world.spawn(2..8);
    world.asking(8);
    gate.wait(1).unwrap();
    let loaded = world.ask("footprint", &Value::Null);
    for trace in ["wrapped", "commands", "listeners", "atExit", "timers", "files"] {
        assert_ne!(loaded[trace], before[trace], "the probe cannot see {trace}");
    }

    world.edit(UNLOADED);
    assert_eq!(world.ask("footprint", &Value::Null)["timers"], json!([]));
    drop(gate);
    world.settle();
    assert_eq!(world.ask("footprint", &Value::Null), before);
    world.run(8);
    assert!(world.main().tool("routed_subagent").is_none());
    assert_eq!(world.record().task(8).path(), ["root"; 2]);
    world.finish();
}
