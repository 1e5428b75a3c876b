//! A ledger of schema 1, as release 0.1.0 left it, in the hands of this release.

use std::fs;

use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Generation, Host, Role, Template, tarball};

use super::{ledger::FIXTURES, start};
use crate::words::{POLICIES, ROUTED, eventually, limits, mentions, omits, priority, routed, row, spent_for_hours};
use crate::world::{Scene, World};

/// The fixture's two answers on `pb` have spent its budget, and `pa`'s plan is spent.
fn patch() -> String {
    priority(&["pa", "pb", "pc"]) + &limits("budgets: [{ per: month, tokens: 2200, provider: pb }]")
}

/// A host that never opens the ledger itself, beside a file that was last used today.
fn beside_old_file() -> World {
    let world = start("[]");
    fs::create_dir(world.home.ledger().parent().unwrap()).unwrap();
    fs::write(world.home.ledger(), FIXTURES[0]).unwrap();
    let now = "unixepoch() * 1000";
    for table in ["requests", "sessions", "children"] {
        world.sql(&format!("UPDATE {table} SET at = {now}"));
    }
    world.sql("UPDATE days SET day = date('now', 'localtime')");
    world.sql(&format!("INSERT INTO spent_plans VALUES ('pa', 'm', 'QUOTA', {now}, {now} + 900000, {now} + 36000000)"));
    world.home.patch(&patch()).unwrap();
    world.providers.script(FanOut::new(1, 2).script());
    world
}

/// All that the views and `children` have of the fixture.
fn old_rows(world: &World) -> Vec<Value> {
    let views = ["recent_requests", "usage_by_day", "usage_by_route", "usage_by_session"];
    let of_views = views.map(|view| format!("SELECT * FROM {view} WHERE provider != 'pc'"));
    let of_children = "SELECT * FROM children WHERE rowid <= 2".to_owned();
    of_views.iter().chain([&of_children]).map(|statement| world.sql(statement)).collect()
}

fn assert_all_survives(world: &World, before: &[Value], hosts: &[Host]) {
    for host in hosts {
        assert!(host.wait().unwrap().success(), "{}", host.stderr());
        omits(&host.stderr(), &["ledger"]);
    }
    assert_eq!(world.record().path(), vec!["pc"; 2 * hosts.len()]);
    assert_eq!(old_rows(world), before);
    assert_eq!(world.sql("SELECT requests FROM usage_by_route WHERE provider = 'pc'"), json!([[2 * hosts.len()]]));
    assert_eq!(world.sql("PRAGMA integrity_check"), json!([["ok"]]));
}

#[test]
fn hosts_that_start_at_once_keep_every_row_view_spent_budget_and_spent_plan() {
    let world = beside_old_file();
    let before = old_rows(&world);
    let gate = world.providers.hold(|it| it.said(Role::User).first() == Some(&"Delegate."));
    let hosts = [(); 2].map(|()| world.home.run("Delegate.").unwrap());
    gate.wait(2).unwrap();
    drop(gate);
    assert_all_survives(&world, &before, &hosts);
}

#[test]
fn a_migration_that_is_killed_half_way_is_made_whole_by_the_next_host() {
    let world = beside_old_file();
    let before = old_rows(&world);
    // Spent plans are the last thing to be moved. With no end of them, the migration is caught with the rest done.
    world.sql("ALTER TABLE spent_plans RENAME TO kept");
    world.sql(
        "CREATE VIEW spent_plans AS WITH RECURSIVE endless (model) AS (SELECT 1 UNION ALL SELECT model + 1 FROM endless)
         SELECT provider, endless.model, code, began, until, resets_at FROM endless CROSS JOIN kept",
    );
    let killed = world.home.run("Delegate.").unwrap();
    let log = world.home.ledger().with_extension("sqlite-wal");
    eventually("the migration is under way", || fs::metadata(&log).is_ok_and(|log| log.len() > 1 << 20));
    killed.kill().unwrap();

    assert_eq!(world.sql("PRAGMA user_version"), json!([[1]]));
    world.sql("DROP VIEW spent_plans");
    world.sql("ALTER TABLE kept RENAME TO spent_plans");
    assert_all_survives(&world, &before, &[world.home.run("Delegate.").unwrap()]);
}

/// Release 0.1.0, packed from its last commit.
fn previous_release() -> Template {
    let commit = "4011bf921c3d76295a4e236f15b85add549e7fd3";
    let install = |template: &Template| {
        let (sh, repository) = (xshell::Shell::new()?, concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
        let (clone, tarball) = (sh.create_temp_dir()?, template.path().join("previous.tgz"));
        sh.change_dir(clone.path());
        xshell::cmd!(sh, "git clone --quiet --no-checkout {repository} .").run()?;
        xshell::cmd!(sh, "git checkout --quiet {commit}").run()?;
        xshell::cmd!(sh, "cargo xtask pack").run()?;
        sh.copy_file("target/dsh-yardmaster.tgz", &tarball)?;
        template.add(&tarball.to_string_lossy())
    };
    Template::cached("headless", commit, install).unwrap()
}

#[test]
#[ignore = "builds the previous release"]
fn what_the_previous_release_set_up_and_recorded_works_whole_and_its_running_host_does_no_damage() {
    let patch = patch() + &row(ROUTED, POLICIES);
    let mut world = Scene::new(&previous_release(), Generation::Installed, &[]).start(&patch);
    world.fail("pa", spent_for_hours());
    let pooled = world.run(0);
    world.mend("pa");
    let before = world.booked("SELECT * FROM recent_requests");
    assert_eq!(world.sql("PRAGMA user_version"), json!([[1]]));

    let upgrade = world.home.dsh().args(["plugin", "--profile", "headless", "add"]).arg(tarball()).output().unwrap();
    assert!(upgrade.status.success(), "{upgrade:?}");
    world.providers.script(FanOut { calls: vec![Call::delegate("subagent", 1)], steps: 2 }.script());
    assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    assert_eq!(world.record().task(1).path(), ["pc"; 2], "the plan and the budget stay spent");

    // The old host goes on routing, and neither writes to the new file nor spends under a budget.
    world.run(2);
    mentions(&world.said("a newer release"), &["the ledger is out of use"]);
    assert!(world.record().task(2).to("pb").is_empty());
    world.restart();
    assert_eq!(world.sql("SELECT * FROM recent_requests WHERE provider != 'pc'"), before);
    assert_eq!(world.sql("PRAGMA integrity_check"), json!([["ok"]]));
    mentions(&world.command("/routes check"), &["Nothing to mend."]);
    world.wake(&pooled, 3);
    assert_eq!(world.record().task(3).path(), ["pc"; 2]);
    world.command("/routes reset");
    mentions(&world.call(routed(4, "quick", "low")), &["Finished task 4."]);
}
