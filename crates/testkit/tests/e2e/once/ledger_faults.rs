//! A ledger that cannot be used: routing goes on, lasting budgets are not overrun, and the file is left alone.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::{scene, start};
use crate::words::{eventually, limits, mentions, named, priority};
use crate::world::World;

/// `pa` is under a budget that needs the ledger, and `pb` under one that does not.
fn budgeted() -> String {
    let budgets = "[{ per: month, tokens: 1000000, provider: pa }, { per: session, tokens: 1000000, provider: pb }]";
    priority(&["pa", "pb"]) + &limits(&format!("budgets: {budgets}"))
}

fn routes_round_the_budget(world: &World, why: &str) {
    mentions(&world.said("the ledger is out of use ("), &["ledger.sqlite", why]);
    world.run(10);
    assert_eq!(world.record().task(10).path(), ["pb"; 2]);
    assert_eq!(world.delegate(11, &named("pa"))["stopReason"], "error");
    assert!(world.record().task(11).is_empty());
    mentions(&world.command("/routes usage"), &["out of use", why]);
}

/// The plugin looks again once a second, and tells nobody.
fn until_in_use(world: &World) {
    eventually("the ledger is back", || !world.command("/routes usage").contains("out of use"));
}

#[test]
fn a_corrupt_file_is_kept_until_its_owner_moves_it_away() {
    let scene = scene(&[]);
    let (ledger, rubbish) = (scene.home.ledger(), "Not a database. ".repeat(500));
    fs::create_dir(ledger.parent().unwrap()).unwrap();
    fs::write(&ledger, &rubbish).unwrap();
    let world = scene.start(&budgeted());
    world.run(0);
    routes_round_the_budget(&world, "not a database");
    assert_eq!(fs::read_to_string(&ledger).unwrap(), rubbish);

    fs::rename(&ledger, ledger.with_extension("old")).unwrap();
    until_in_use(&world);
    world.run(1);
    assert_eq!(world.booked("SELECT provider, requests FROM usage_by_route"), json!([["pa", 2], ["pb", 4]]));
}

#[test]
fn a_file_that_cannot_be_created_stops_neither_routing_nor_the_hosts_exit() {
    let scene = scene(&[]);
    fs::write(scene.home.ledger().parent().unwrap(), "A file in the folder's place.").unwrap();
    let mut world = scene.start(&budgeted());
    world.run(0);
    routes_round_the_budget(&world, "EEXIST");
    world.finish();
}

#[test]
fn a_newer_versions_file_is_left_untouched() {
    let mut world = start(&budgeted());
    world.run(0);
    world.booked("PRAGMA user_version = 1000");
    world.restart();
    let before = fs::read(world.home.ledger()).unwrap();
    world.run(1);
    routes_round_the_budget(&world, "a newer release");
    world.finish();
    assert!(fs::read(world.home.ledger()).unwrap() == before);
}

#[test]
fn rows_that_cannot_be_written_bar_the_budget_though_reads_work_and_are_written_later() {
    let world = start(&budgeted());
    world.steps(1);
    let child = world.run(0);
    world.booked("CREATE TRIGGER full BEFORE INSERT ON requests BEGIN SELECT raise(FAIL, 'disk is full'); END");
    world.run(1);
    world.steps(2);
    routes_round_the_budget(&world, "disk is full");
    sleep(Duration::from_secs(1));
    world.wake(&child, 2);
    assert_eq!(world.record().task(2).path(), ["pb"; 2]);

    world.sql("DROP TRIGGER full");
    until_in_use(&world);
    world.run(3);
    assert_eq!(world.booked("SELECT provider, requests FROM usage_by_route"), json!([["pa", 4], ["pb", 4]]));
}

#[test]
fn a_lock_that_another_client_keeps_becomes_a_fault_and_loses_no_row() {
    let world = start(&budgeted());
    world.run(0);
    world.booked("BEGIN IMMEDIATE");
    world.run(1);
    routes_round_the_budget(&world, "locked");

    world.sql("COMMIT");
    until_in_use(&world);
    assert_eq!(world.booked("SELECT sum(requests) FROM usage_by_route"), json!([[6]]));
}
