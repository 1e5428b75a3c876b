//! What the ledger holds, for how long, and what is reported from it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use yardmaster_testkit::{Call, DEEPSEEK, Fault, Outcome, Reply, Usage, prompt};

use super::start;
use crate::words::{
    POLICIES, ROUTED, limits, mentions, named, omits, overloaded, pool, priority, routed, row, spent, workflow,
};
use crate::world::World;

const PRICES: &str = "prices: { pb: { m: { input: 200, output: 500 } } }";

/// A file of each released version of the schema. None is ever replaced.
///
/// Each holds a pooled child that moved from `pa` to `pb`, and a child of the policy `old`, whose route
/// is `pa` and whose fallback is `pc`.
pub(super) const FIXTURES: [&[u8]; 2] = [include_bytes!("ledger-v1.sqlite"), include_bytes!("ledger-v2.sqlite")];

fn age(world: &World, days: u32) {
    for table in ["requests", "children", "sessions"] {
        world.booked(&format!("UPDATE {table} SET at = at - {days} * 86400000"));
    }
}

fn only_child(world: &World) -> String {
    world.booked("SELECT child FROM children")[0][0].as_str().unwrap().into()
}

#[test]
fn each_request_of_a_child_is_one_row_in_a_file_that_only_its_owner_can_read() {
    let world = start(&(priority(&["pa", "pb"]) + &row(ROUTED, POLICIES) + &limits(PRICES)));
    world.fail("pa", overloaded());
    world.steps(1);
    let pooled = world.run(0);
    world.call(routed(1, "deep", "high"));
    world.delegate(2, &named("pc"));

    let columns = "policy, provider, effort, tokens, cost, outcome, code, moved_from, move_reason";
    assert_eq!(
        world.booked(&format!("SELECT {columns} FROM recent_requests ORDER BY id")),
        json!([
            [null, "pa", null, 0, null, "failed", "SERVER", null, null],
            [null, "pb", null, 1100, 0.25, "answered", null, "pa/m", "provider fault (SERVER)"],
            ["deep", "pb", "high", 1100, 0.25, "answered", null, null, null],
            [null, "pc", null, 1100, null, "answered", null, null, null],
        ])
    );
    assert_eq!(
        world.sql(
            "SELECT session, child, first_token_ms <= duration_ms, day = date(time, 'localtime'), \
             unixepoch() - unixepoch(time) BETWEEN 0 AND 3600 FROM recent_requests WHERE id = 2"
        ),
        json!([[world.session(), pooled, 1, 1, 1]])
    );
    let folder = world.home.ledger().parent().unwrap().to_owned();
    let paths: Vec<_> = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).chain([folder]).collect();
    let modes: Vec<_> = paths.iter().map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600, 0o600, 0o600, 0o700], "{paths:?}");
}

#[test]
fn every_view_totals_what_the_providers_reported_cached_tokens_included() {
    let world = start(&pool(&["pa", DEEPSEEK], ""));
    world.providers.script(|request| {
        let id = request.id as u64;
        Reply {
            usage: Usage { input: 100 + id, cache_read: 2000 + 7 * id, output: 30 + id },
            ..Reply::work(request, 3)
        }
    });
    world.fan_out(0..6);
    for provider in ["pa", DEEPSEEK] {
        let (mut input, mut cached, mut output) = (0, 0, 0);
        for request in world.record().to(provider).iter() {
            let Outcome::Answered { usage, .. } = request.outcome else { panic!("{request:?}") };
            (input, cached, output) = (input + usage.input, cached + usage.cache_read, output + usage.output);
        }
        let total = |columns: &str, view: &str| {
            world.booked(&format!("SELECT {columns} FROM {view} WHERE provider = '{provider}'"))[0].clone()
        };
        for view in ["recent_requests", "usage_by_day", "usage_by_route"] {
            let kinds = "sum(input_tokens), sum(cache_read_tokens), sum(output_tokens), sum(tokens)";
            assert_eq!(total(kinds, view), json!([input, cached, output, input + cached + output]), "{view}");
        }
        assert_eq!(total("requests, tokens", "usage_by_session"), json!([9, input + cached + output]));
    }
}

#[test]
fn a_fan_out_ends_with_a_receipt_and_routes_usage_adds_up_earlier_processes() {
    let mut world = start(&(pool(&["pb"], "") + &limits(&format!("{PRICES}, budgets: [{{ per: month, cost: 9 }}]"))));
    mentions(&world.command("/routes usage"), &["nothing"]);
    world.providers.script(|request| match request.task {
        Some(2) => Reply::fault(Fault::status(400, "The content was filtered")),
        _ => Reply::work(request, 1),
    });
    let gate = world.hold_children();
    world.spawn(0..3);
    drop(gate);
    world.finish();
    mentions(&world.said("fan-out ended"), &["2 finished, 1 failed", "waiting"]);
    mentions(&world.said("pb/m: 3 requests"), &["100%", "cost 0.5"]);
    mentions(&world.said("1 failed: "), &["pb/m", "CONTENT_REFUSED"]);

    world.relaunch(None);
    world.run(3);
    mentions(&world.command("/routes usage month"), &["this month", "pb/m: 4 requests", "cost 0.75", "renews"]);
}

#[test]
fn a_killed_host_leaves_a_sound_ledger_with_every_row_older_than_a_second() {
    let mut world = start(&pool(&["pa", "pb"], ""));
    world.steps(usize::MAX);
    world.spawn(0..4);
    // A child's next request shows that the host has taken in its last answer.
    world.until("some answers", |record| record.len() >= 24);
    let old = world.record().len() - 4;
    sleep(Duration::from_secs(1));
    // On a starved machine that second may have passed without the host having had a turn.
    world.session();
    world.session();
    world.host.kill().unwrap();

    world.steps(1);
    world.relaunch(None);
    world.run(4);
    assert_eq!(world.booked("PRAGMA integrity_check"), json!([["ok"]]));
    let rows = world.sql("SELECT count(*) FROM recent_requests")[0][0].as_u64().unwrap();
    assert!(rows > old as u64, "{rows} rows for {old} old answers and a new one");
    assert_eq!(world.sql("SELECT sum(requests) FROM usage_by_day"), json!([[rows]]));
}

#[test]
fn old_rows_are_folded_into_daily_totals_and_a_forgotten_routed_child_gains_no_rights() {
    let world = start(&(row(ROUTED, POLICIES) + &pool(&["pc"], "")));
    let counts = || {
        let tables = ["requests", "children", "sessions"].map(|table| format!("(SELECT count(*) FROM {table})"));
        world.booked(&format!("SELECT {}, sum(requests) FROM usage_by_day", tables.join(", ")))[0].clone()
    };
    world.call(routed(0, "deep", "high"));
    let forgotten = only_child(&world);
    age(&world, 15);
    world.run(1);
    assert_eq!(counts(), json!([2, 2, 2, 4]));
    world.sql("UPDATE sessions SET session = 'another'");
    age(&world, 61);
    world.run(2);
    assert_eq!(counts(), json!([2, 1, 1, 6]));

    let woken = world.hold_task(3);
    world.call(Call::new("send_message", json!({ "agent_id": forgotten, "message": prompt(3) })));
    world.call_as(&woken, routed(4, "helper", "low"));
    world.call_as(&woken, workflow(4, "{}"));
    drop(woken);
    world.settle();
    let record = world.record().only(|request| request.task >= Some(3));
    assert_eq!((record.path(), record.efforts()), (vec!["pb"; 3], vec!["high"]));
}

#[test]
fn a_child_that_is_woken_is_remembered_as_long_again() {
    let world = start(&priority(&["pa", "pb"]));
    let child = world.run(0);
    for task in [1, 2] {
        age(&world, 40);
        world.wake(&child, task);
    }
    world.command("/routes usage");
    world.fail("pa", spent());
    world.wake(&child, 3);
    assert_eq!(world.record().task(3).shares(), [("pb", 1)]);
}

#[test]
fn the_file_of_every_released_version_opens_with_its_totals_and_its_children() {
    for fixture in FIXTURES {
        let mut world = start(&(row(ROUTED, POLICIES) + &pool(&["pb"], "")));
        world.call(routed(0, "quick", "low"));
        let child = only_child(&world);
        world.restart();
        fs::write(world.home.ledger(), fixture).unwrap();
        world.sql(&format!(
            "UPDATE children SET child = '{child}', at = unixepoch() * 1000 WHERE child LIKE 'routed-%'"
        ));

        world.fail("pa", overloaded());
        world.wake(&child, 1);
        assert_eq!(world.record().task(1).path(), ["pa", "pc", "pc"]);
        assert_eq!(
            world.booked("SELECT provider, requests, tokens, cost FROM usage_by_route ORDER BY provider"),
            json!([["pa", 4, 2200, 0], ["pb", 2, 2200, 0.5], ["pc", 2, 2200, 0]])
        );
        omits(&world.host.stderr(), &["ledger"]);
    }
}

#[test]
fn a_changed_schema_has_a_new_version_and_a_fixture() {
    let world = start(&pool(&["pa"], ""));
    world.run(0);
    let newest = world.home.workspace().join("fixture.sqlite");
    fs::write(&newest, FIXTURES[FIXTURES.len() - 1]).unwrap();
    for statement in ["PRAGMA user_version", "SELECT sql FROM sqlite_schema ORDER BY name"] {
        let kept: Value = world.ask("sql", &json!({ "path": newest, "statement": statement }));
        assert_eq!(world.booked(statement), kept);
    }
}
