//! Whatever a provider may bill is booked, however the request or the host ends.

use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Fault, Reply, Usage, prompt};

use super::{scene, start};
use crate::words::{UNLOADED, eventually, limits, mentions, pool, priority};
use crate::world::World;

/// What a provider streams before it falls silent, which is far more than a prompt and a usual answer.
const STREAMED_TOKENS: u64 = 100_000;

/// A sliding budget cannot be made up from the ledger, so it shows what the store was told.
fn budgeted() -> String {
    let budget = format!("budgets: [{{ per: 30d, sliding: true, tokens: {STREAMED_TOKENS}, provider: pa }}]");
    priority(&["pa", "pb"]) + &limits(&budget)
}

fn tokens(world: &World) -> u64 {
    world.booked("SELECT total(tokens) FROM usage_by_route WHERE provider = 'pa'")[0][0].as_u64().unwrap()
}

/// Has a child stream a long answer that never ends, and `end` its host meanwhile.
fn assert_booked_when(end: impl Fn(&mut World)) {
    let mut world = start(&budgeted());
    world.providers.change("pa", |pa| *pa = pa.clone().timed(0, 4000));
    let gate = world.hold_task(0);
    world.spawn(0..1);
    let text: String =
        (0..STREAMED_TOKENS).flat_map(|word| format!("{word:7} ").into_bytes()).map(char::from).collect();
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply { text, ..Reply::fault(Fault::Freeze) });
    eventually("the answer is booked as it comes", || tokens(&world) >= STREAMED_TOKENS);
    end(&mut world);

    world.run(1);
    assert_eq!(world.record().task(1).path(), ["pb"; 2]);
    assert!((STREAMED_TOKENS..STREAMED_TOKENS * 3 / 2).contains(&tokens(&world)), "{}", tokens(&world));
}

fn assert_booked_after(signal: &str) {
    assert_booked_when(|world| {
        world.host.signal(signal).unwrap();
        world.host.wait().unwrap();
        world.relaunch(None);
    });
}

#[test]
fn a_stream_is_booked_when_its_host_is_interrupted() {
    assert_booked_after("INT");
}

#[test]
fn a_stream_is_booked_when_its_host_is_terminated() {
    assert_booked_after("TERM");
}

#[test]
fn a_stream_is_booked_when_its_terminal_is_closed() {
    assert_booked_after("HUP");
}

#[test]
fn a_stream_is_booked_when_its_host_is_killed() {
    assert_booked_after("KILL");
}

#[test]
fn a_stream_is_booked_when_the_plugin_is_unloaded() {
    assert_booked_when(|world| {
        world.edit(UNLOADED);
        world.edit(&budgeted());
        let child = world.ask("children", &Value::Null)[0].take();
        world.interrupt(child.as_str().unwrap());
    });
}

#[test]
fn a_short_run_that_finds_the_ledger_locked_until_it_exits_is_booked_by_the_next() {
    let world = start(&pool(&["pa"], ""));
    world.run(0);
    world.booked("BEGIN IMMEDIATE");
    world.providers.script(FanOut { calls: vec![Call::delegate("subagent", 1)], steps: 2 }.script());
    assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    world.sql("COMMIT");
    assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    assert_eq!(world.booked("SELECT requests, tokens FROM usage_by_route"), json!([[6, 6 * 1100]]));
}

#[test]
fn a_request_that_is_accepted_and_reports_nothing_believable_is_booked_by_its_size_in_bytes() {
    let world = start(&pool(&["pa", "pb"], "strategy: priority"));
    let absurd = Usage { input: 1_000_000_000_000_000, cache_read: 0, output: 100 };
    let cases = [
        ("", Reply { usage: absurd, ..Reply::text("Done.") }),
        ("", Reply { usage: Usage { input: 0, ..absurd }, ..Reply::text("Done.") }),
        ("a", Reply::fault(Fault::Cut)),
        ("字", Reply::fault(Fault::Cut)),
    ];
    let mut estimates = Vec::new();
    for (task, (letter, reply)) in (0..).zip(cases) {
        world.providers.script(move |it| if it.provider == "pa" { reply.clone() } else { Reply::work(it, 1) });
        world.command("/routes reset");
        world.ask("delegate", &json!({ "prompt": prompt(task) + &letter.repeat(20_000), "label": "task" }));
        let last = "SELECT estimated_tokens FROM recent_requests WHERE provider = 'pa' ORDER BY id DESC LIMIT 1";
        estimates.push(world.booked(last)[0][0].as_u64().unwrap());
    }
    let beyond_bare: Vec<_> = estimates.iter().map(|tokens| (tokens + 500 - estimates[0]) / 1000).collect();
    assert!(estimates[0] > 1000 && beyond_bare == [0, 0, 5, 15], "{estimates:?}");
}

#[test]
fn the_owner_of_a_budget_is_told_of_children_in_another_program_which_a_spent_budget_stops() {
    let cli = "ctx.subagents.registerProvider({ name: 'cli', capabilities: {}, start: async () => ({
        id: crypto.randomUUID(),
        result: Promise.resolve({ stopReason: 'completed', output: [] }),
        dispose: async () => {},
    }) })";
    let world = scene(&[]).beside(cli).start(&(pool(&["pa"], "") + &limits("budgets: [{ per: month, tokens: 2200 }]")));
    let outside = || world.host.ask("delegate", &json!({ "prompt": prompt(0), "label": "task", "backend": "cli" }));
    assert_eq!(outside().unwrap()["stopReason"], "completed");
    mentions(&world.said("cannot be counted"), &["budgets", "another program"]);
    world.run(1);
    mentions(&outside().unwrap_err().to_string(), &["Not started", "is spent"]);
}

#[test]
fn a_clock_that_jumps_three_days_ahead_and_back_leaves_the_day_spent() {
    const THREE_DAYS_MS: i64 = 3 * 86_400_000;
    let world = start(&(priority(&["pa", "pb"]) + &limits("budgets: [{ per: day, requests: 2, provider: pa }]")));
    world.run(0);
    world.ask("skewClock", &json!(THREE_DAYS_MS));
    world.command("/routes");
    world.ask("skewClock", &json!(-THREE_DAYS_MS));
    world.run(1);
    assert_eq!(world.record().path(), ["pa", "pa", "pb", "pb"]);
    assert_eq!(world.booked("SELECT count(DISTINCT day) FROM usage_by_day"), json!([[1]]));
}
