//! The examples in the manual, run as they are printed.

use std::process::Command;

use serde_json::json;
use yardmaster_testkit::{Call, DEEPSEEK, Provider};

use super::scene;
use crate::words::{mentions, omits, overloaded, routed};
use crate::world::Scene;

const TOOL: &str = include_str!("../../../../../docs/tool.md");
const BUDGETS: &str = include_str!("../../../../../docs/budgets.md");
const MIGRATION: &str = include_str!("../../../../../docs/migration.md");

/// A page's code blocks in one language, of which it must have `N`.
fn blocks<const N: usize>(page: &'static str, language: &str) -> [&'static str; N] {
    let fenced = page.split("```").skip(1).step_by(2);
    let found: Vec<_> = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    found.try_into().expect("a test for every example")
}

fn manuals_providers() -> Scene {
    let serving =
        |model: &str| Provider { models: vec![model.into()], ..Provider::default().efforts(&["low", "high"]) };
    scene(&[("kimi", serving("k3")), ("glm", serving("glm-5"))])
}

#[test]
fn the_three_policies_work_as_described() {
    let ([policies], [menu, refusal, selection]) = (blocks(TOOL, "yaml"), blocks(TOOL, "text"));
    let world = manuals_providers().start(policies);
    assert_eq!(world.command("/routes check"), "Nothing to mend.");
    assert!(world.main().tool("routed_subagent").unwrap().description.ends_with(menu.trim()));
    mentions(&world.call(routed(0, "build", "max")), &[refusal.trim()]);
    mentions(&world.call(routed(0, "build", "high")), &[selection]);

    world.fail("glm", overloaded());
    let deep = world.hold_task(1);
    world.begin([routed(1, "deep", "max")]);
    mentions(&world.call_as(&deep, routed(2, "quick", "low")), &["Finished task 2."]);
    mentions(&world.call_as(&deep, routed(3, "build", "high")), &["kimi", "high", "Finished task 3."]);
    assert_eq!(world.record().task(1).path(), [DEEPSEEK; 3]);
}

#[test]
fn the_budgets_the_queries_and_the_ci_recipe_work_as_described() {
    let ([policies], [budgets], [link]) = (blocks(TOOL, "yaml"), blocks(BUDGETS, "yaml"), blocks(BUDGETS, "sh"));
    let scene = manuals_providers();
    let mut shell = Command::new("sh");
    shell.args(["-ec", link]).current_dir(scene.home.workspace()).env("DSH_HOME", scene.home.path());
    assert!(shell.status().unwrap().success());
    let world = scene.start(&[policies, budgets].concat());
    assert_eq!(world.command("/routes check"), "Nothing to mend.");
    world.fail("glm", overloaded());
    world.steps(3);
    world.call_all([routed(0, "deep", "high"), routed(1, "build", "low")]);

    let [costs, moves] = blocks(BUDGETS, "sql").map(|query| world.booked(query));
    assert_eq!(costs[0], json!([DEEPSEEK, "deepseek-v4-pro", 0.01, 0]));
    assert_eq!(moves, json!([["glm/glm-5", "provider fault (SERVER)", 1]]));
    assert!(world.home.workspace().join(".yardmaster/ledger.sqlite").exists());

    for line in BUDGETS.lines().filter(|line| line.starts_with("| `recent_") || line.starts_with("| `usage_by")) {
        let names: Vec<_> = line.split('`').skip(1).step_by(2).collect();
        assert_ne!(world.sql(&format!("SELECT {} FROM {}", names[1..].join(", "), names[0])), json!([]));
    }
}

#[test]
fn the_migration_edits_work_as_described() {
    let ([diff], [as_before]) = (blocks(MIGRATION, "diff"), blocks(MIGRATION, "yaml"));
    let without = |sign: char| {
        diff.lines().filter(|line| !line.starts_with(sign)).map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
    };
    let world = manuals_providers().start(&without('+'));
    mentions(&world.said("is ignored"), &["id: subagent-default-model"]);
    world.edit(&without('-'));
    world.fan_out(0..2);
    assert_eq!(world.record().shares(), [("glm", 1), ("kimi", 1)]);

    world.edit(as_before);
    world.call(Call::delegate("subagent_fork", 2));
    world.settle();
    assert_eq!(world.record().task(2).path(), ["root"; 2]);
    omits(&world.command("/routes"), &["To mend"]);
}
