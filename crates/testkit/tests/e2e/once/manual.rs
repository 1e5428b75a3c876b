//! The examples in the manual, run as they are printed.

use serde_json::json;
use yardmaster_testkit::{Call, DEEPSEEK, Provider};

use super::scene;
use crate::words::{mentions, omits, overloaded, routed};
use crate::world::Scene;

const READMES: [&str; 2] = [include_str!("../../../../../README.md"), include_str!("../../../../../README.zh.md")];
const TOOL: &str = include_str!("../../../../../docs/tool.md");
const BUDGETS: &str = include_str!("../../../../../docs/budgets.md");
const MIGRATION: &str = include_str!("../../../../../docs/migration.md");

/// A page's code blocks in one language, of which it must have `N`.
pub(super) fn blocks<const N: usize>(page: &'static str, language: &str) -> [&'static str; N] {
    let fenced = page.split("```").skip(1).step_by(2);
    let found: Vec<_> = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    found.try_into().expect("a test for every example")
}

fn manuals_providers() -> Scene {
    let serving =
        |model: &str| Provider { models: vec![model.into()], ..Provider::default().efforts(&["low", "high"]) };
    scene(&[("kimi", serving("k3")), ("glm", serving("glm-5")), ("qwen", serving("qwen3-coder"))])
}

#[test]
fn the_readmes_snippet_works_in_place_of_a_fresh_profiles_empty_list() {
    let [[snippet], [chinese]] = READMES.map(|readme| blocks(readme, "yaml"));
    assert_eq!(snippet, chinese);
    let scene = manuals_providers();
    let fresh = std::fs::read_to_string(scene.home.profile().join("cordis.patch.yml")).unwrap();
    let world = scene.start(&fresh.replace("\n[]", &format!("\n{snippet}")));
    world.fan_out(0..2);
    assert_eq!(world.record().shares(), [("glm", 1), ("kimi", 1)]);
}

#[test]
fn the_three_policies_work_as_described() {
    let ([policies, _], [menu, refusal, selection]) = (blocks(TOOL, "yaml"), blocks(TOOL, "text"));
    let world = manuals_providers().start(policies);
    mentions(&world.command("/routes check"), &["Nothing to mend."]);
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
fn the_policy_over_several_routes_works_as_described() {
    let [_, smart] = blocks(TOOL, "yaml");
    let world = manuals_providers().start(smart);
    world.call_all((0..4).map(|task| routed(task, "smart", "low")));
    let providers: Vec<_> = world.record().shares().into_iter().map(|(provider, _)| provider.to_owned()).collect();
    assert_eq!(providers, ["glm", "kimi"]);
}

#[test]
fn the_budgets_and_the_queries_work_as_described() {
    let ([policies, _], [budgets]) = (blocks(TOOL, "yaml"), blocks(BUDGETS, "yaml"));
    let world = manuals_providers().start(&[policies, budgets].concat());
    mentions(&world.command("/routes check"), &["Nothing to mend."]);
    world.fail("glm", overloaded());
    world.steps(3);
    world.call_all([routed(0, "deep", "high"), routed(1, "build", "low")]);

    let [costs, moves] = blocks(BUDGETS, "sql").map(|query| world.booked(query));
    assert_eq!(costs[0], json!([DEEPSEEK, "deepseek-v4-pro", 0.01, 0]));
    assert_eq!(moves, json!([["glm/glm-5", "provider fault (SERVER)", 1]]));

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
    mentions(&world.command("/routes"), &["is ignored", "id: subagent-default-model"]);
    world.edit(&without('-'));
    world.fan_out(0..2);
    assert_eq!(world.record().shares(), [("glm", 1), ("kimi", 1)]);

    world.edit(as_before);
    world.call(Call::delegate("subagent_fork", 2));
    world.settle();
    assert_eq!(world.record().task(2).path(), ["root"; 2]);
    omits(&world.command("/routes"), &["To mend"]);
}
