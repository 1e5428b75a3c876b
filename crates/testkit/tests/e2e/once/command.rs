//! The `yardmaster` command, as the tarball installs it, on what real hosts have written.

use std::fs;

use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Fault, Home};

use super::{manual::blocks, scene, start};
use crate::words::{limits, mentions, omits, pool, priority};

const MANUAL: &str = include_str!("../../../../../docs/command.md");

/// The exit status, and all that was printed.
fn run(home: &Home, line: &str) -> (i32, String) {
    let output = home.command("yardmaster").args(line.split(' ')).env("LC_ALL", "C").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn text(home: &Home, line: &str, status: i32) -> String {
    let (exited, printed) = run(home, line);
    assert_eq!(exited, status, "{printed}");
    omits(&printed, &["\x1b"]);
    printed
}

#[track_caller]
fn data(home: &Home, line: &str, status: i32) -> Value {
    let printed = text(home, &format!("{line} --json"), status);
    let data: Value = serde_json::from_str(&printed).expect(&printed);
    assert_eq!(data["ok"], status == 0);
    data
}

/// The answer as data, which must have every field that the manual gives it.
#[track_caller]
fn documented(home: &Home, line: &str, status: i32) -> Value {
    let (data, name) = (data(home, line, status), line.split(' ').next().unwrap());
    let row = MANUAL.lines().rfind(|row| row.starts_with(&format!("| `{name}` |"))).unwrap();
    for field in row.split('`').skip(3).step_by(2) {
        mentions(&data.to_string(), &[&format!("\"{field}\":")]);
    }
    data
}

#[test]
fn check_names_each_problem_of_a_file_or_of_the_home() {
    let home = scene(&[]).home;
    home.patch(&pool(&["pa"], "")).unwrap();
    mentions(&text(&home, "check", 0), &["Profile headless: nothing to mend"]);

    fs::write(home.workspace().join("slip.yml"), pool(&["pa"], "stratgy: random")).unwrap();
    assert_eq!(documented(&home, "check slip.yml", 1)["problems"][0]["path"], "stratgy");
    home.patch("- id: yardmaster\n\tconfig: {}").unwrap();
    mentions(&text(&home, "check", 1), &["cordis.patch.yml", "tab characters"]);
    mentions(&text(&home, "check absent.yml", 2), &["absent.yml"]);
    mentions(&text(&home, "chek", 2), &["did you mean check?"]);
    mentions(&text(&home, "--help", 0), &["receipt [SESSION]"]);
    assert!(!home.ledger().exists());
}

#[test]
fn a_file_as_windows_saves_it_means_the_same_to_check_and_to_the_host() {
    let saved = format!("\u{feff}---\r\n# 模型池  \r\n{}", pool(&["pa"], "strategy: Priority").replace('\n', " \r\n"));
    let loosely_indented = "\r\n- id: yardmaster\r\n  config:\r\n    budgets: [\r\n    ]\r\n";
    let world = start(&(saved + loosely_indented));
    mentions(&text(&world.home, "check", 0), &["nothing to mend"]);
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);

    let switched_off = "- { id: yardmaster, disabled: no, config: { budgets: [{ per: day, tokens: 9000 }] } }";
    world.home.patch(&(pool(&["pa"], "") + switched_off)).unwrap();
    let mend = ["takes \"disabled: no\" for true"];
    mentions(&text(&world.home, "check", 1), &mend);
    world.said(mend[0]);
    mentions(&world.call(Call::delegate("subagent", 1)), &mend);
}

#[test]
fn check_refuses_a_file_past_a_limit() {
    let home = scene(&[]).home;
    let aliases: Vec<_> = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]", level - 1)).collect();
    for (yaml, said) in [
        (" ".repeat(17 << 20), "larger than 16 MiB"),
        (format!("- &a0 []\n{}", aliases.join("\n")), "more than 1000000 values"),
    ] {
        home.patch(&yaml).unwrap();
        mentions(&text(&home, "check", 1), &[said]);
    }
}

#[test]
fn it_reports_on_a_running_host_and_ends_its_rests() {
    let budgeted = limits("providers: { pb: { maxConcurrent: 3 } }, budgets: [{ per: day, tokens: 900000 }]");
    let world = start(&(priority(&["pa", "pb"]) + &budgeted));
    let home = &world.home;
    world.fail("pa", Fault::status(429, "Your weekly quota is used up. It resets in 3 days"));
    let child = world.run(0);
    world.mend("pa");
    // With no failover the held request is never cut, however long the commands take.
    let steady = pool(&["pb", "pa"], "strategy: priority, failoverEnabled: false");
    world.edit(&(steady + &budgeted));
    let held = world.hold_task(1);
    world.spawn(1..2);
    held.wait(1).unwrap();
    world.booked("SELECT 1");

    let status = documented(home, "status", 0);
    assert_eq!((&status["routes"][1]["state"], &status["routes"][0]["inFlight"]), (&json!("resting"), &json!(1)));
    mentions(&text(home, "status", 0), &["plan spent", "1 of 3", "Budgets"]);
    let why = format!("why {}", &child[..8]);
    mentions(&text(home, &why, 0), &["Given pa/m", "Moved from pa/m to pb/m: plan spent", "Finished"]);
    assert_eq!(documented(home, &why, 0)["child"]["id"], child);
    assert_eq!(data(home, "receipt", 1)["children"][1]["state"], "running");

    mentions(&text(home, "reset nowhere/m", 2), &["pa/m"]);
    assert_eq!(documented(home, "reset pa/m", 0)["message"], "In use: pa/m.");
    drop(held);
    world.settle();
    world.edit(&(priority(&["pa", "pb"]) + &budgeted));
    world.run(2);
    assert_eq!(world.record().task(2).path(), ["pa"; 2]);
    world.booked("SELECT 1");
    assert_eq!(documented(home, "receipt", 0)["receipt"]["finished"], 3);
    let usage = documented(home, "usage week", 0);
    assert_eq!((&usage["routes"][0]["route"]["provider"], &usage["routes"][0]["requests"]), (&json!("pb"), &json!(4)));
}

#[test]
fn the_manuals_ci_job_fails_when_a_child_did() {
    let scene = scene(&[]);
    let (home, [path, job]) = (&scene.home, blocks(MANUAL, "sh"));
    home.patch(&pool(&["pa"], "")).unwrap();
    mentions(&text(home, "receipt", 0), &["No subagent"]);
    let succeeds = || {
        scene.providers.script(FanOut::new(2, 1).script());
        home.command("sh").args(["-ec", &[path, job].concat()]).output().unwrap().status.success()
    };
    assert!(succeeds());
    scene.providers.change("pa", |provider| provider.fault = Some(Fault::status(401, "Wrong key")));
    assert!(!succeeds());
    mentions(&text(home, "receipt", 1), &["Failed", "credential refused", "0 finished, 2 failed"]);

    fs::write(home.ledger(), "This is no database, though it is long enough to have been one.".repeat(9)).unwrap();
    for line in ["receipt", "usage"] {
        mentions(&text(home, line, 2), &["ledger.sqlite"]);
    }
}
