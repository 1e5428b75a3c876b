//! Bad configuration, moving from the older plugins, and `/routes`.

use std::fs;

use serde_json::json;
use yardmaster_testkit::{Call, Provider};

use super::{scene, start};
use crate::words::{
    LIMITS, POOL, ROUTED, host_cap, limits, mentions, named, omits, pool, priority, routes, row, spent,
};

#[test]
fn a_bad_pool_at_start_refuses_children_with_every_problem_and_can_be_mended() {
    let entries = "[m, '', { model: m, reasoningEfort: low }, { model: m, weight: heavy }]";
    let world = start(&row(POOL, &format!("provider: pa, models: {entries}, stratgy: random")));
    let problems =
        ["models[1]", "models[2].reasoningEfort", "did you mean reasoningEffort", "models[3].weight", "stratgy"];
    mentions(&world.call(Call::delegate("subagent", 0)), &problems);
    mentions(&world.command("/routes"), &problems);
    world.said("stratgy");
    assert!(world.record().is_empty());

    world.save(POOL, &json!({ "models": routes(&["pa"]) })).unwrap();
    world.run(1);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_bad_save_is_refused_with_its_path_and_changes_nothing() {
    let patch = pool(&["pa"], "");
    let world = start(&patch);
    let too_many: Vec<_> = (0..1001).map(|n| format!("m{n}")).collect();
    let policy = json!({ "provider": "pa", "model": "m", "reasoningEfforts": ["low"] });
    let bad = [
        (POOL, json!({ "provider": "pb", "model": "m", "strategy": "fastest" }), "strategy"),
        (POOL, json!({ "provider": "pb", "models": true }), "models"),
        (POOL, json!({ "provider": "pb", "models": too_many }), "000"),
        (POOL, json!({ "provider": "p".repeat(129), "model": "m" }), "128"),
        (ROUTED, json!({ "rootModels": ["quik"], "models": { "quick": policy } }), "rootModels[0]"),
        (ROUTED, json!({ "rootModels": ["quick"], "models": { "quick": policy }, "maxDepth": 0 }), "maxDepth"),
        (LIMITS, json!({ "providers": { "pa": { "maxConcurrent": -1 } } }), "providers.pa.maxConcurrent"),
        (LIMITS, json!({ "budgets": [{ "per": "fortnight", "tokens": 1 }] }), "budgets[0].per"),
        (LIMITS, json!({ "budgets": [{ "per": "day", "cost": 1, "provider": "pa" }] }), "price"),
    ];
    for (row, config, problem) in bad {
        mentions(&world.save(row, &config).expect_err(problem), &[problem]);
    }
    assert_eq!(fs::read_to_string(world.home.profile().join("cordis.patch.yml")).unwrap(), patch);
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_bad_hand_edit_is_reported_and_the_last_good_configuration_runs_on() {
    let world = start(&pool(&["pa"], ""));
    world.home.patch(&pool(&["pb"], "stratgy: random")).unwrap();
    mentions(&world.said("stratgy"), &["strategy"]);
    world.run(0);
    assert_eq!(world.record().path(), ["pa"; 2]);
    mentions(&world.command("/routes"), &["stratgy"]);
}

#[test]
fn a_bad_limits_row_refuses_children_only_if_it_has_budgets() {
    let mut world = start(&(pool(&["pa"], "") + &limits("maxWait: 5")));
    world.said("maxWait");
    world.run(0);
    world.finish();

    world.home.patch(&(pool(&["pa"], "") + &limits("maxWait: 5, budgets: [{ per: day, tokens: 9000 }]"))).unwrap();
    world.relaunch(None);
    mentions(&world.call(Call::delegate("subagent", 1)), &["maxWait"]);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_bad_allowlist_registers_no_tool() {
    let world =
        start(&row(ROUTED, "rootModels: [quick], models: { quick: { provider: pa, model: m, reasoningEfforts: [] } }"));
    assert!(world.main().tool("routed_subagent").is_none());
    world.said("models.quick.reasoningEfforts");
}

#[test]
fn a_row_that_still_carries_an_older_plugins_name_gets_the_exact_edit() {
    let world = start(
        "- { id: subagent-default-model, name: dsh-subagent-default-model, config: { provider: pa, model: m } }
- { id: routed-subagent, name: dsh-routed-subagent, config: { maxDepth: 2 } }",
    );
    world.call(Call::delegate("subagent", 0));
    mentions(&world.said("dsh-subagent-default-model"), &["name", "cordis.patch.yml"]);
    mentions(&world.said("dsh-routed-subagent"), &["name", "cordis.patch.yml"]);
}

#[test]
fn a_pool_under_an_id_that_nothing_reads_refuses_its_children_until_it_is_mended() {
    let world = start(&row("dsh-subagent-default-model", "models: [pa/m]"));
    let mend = ["cordis.patch.yml", "to \"id: subagent-default-model\""];
    mentions(&world.call(Call::delegate("subagent", 0)), &mend);
    mentions(&world.said("is ignored"), &mend);
    world.edit(&row(POOL, "models: [pa/m]"));
    world.run(1);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn a_budget_that_the_host_would_drop_refuses_every_child() {
    let budget = "budgets: [{ per: day, tokens: 90000 }]";
    let world =
        start(&(pool(&["pa"], "") + "- id: yardmaster\n  config:\n    budgets:\n- per: day\n  tokens: 90000\n"));
    mentions(&world.call(Call::delegate("subagent", 0)), &["row 3 of", "cordis.patch.yml", "indent it"]);
    world.edit(&(pool(&["pa"], "") + &limits(budget)));
    world.run(1);
    world.edit(&(pool(&["pa"], "") + &limits(budget) + &limits("maxWaitMs: 5000")));
    mentions(&world.call(Call::delegate("subagent", 2)), &["drops budgets", "budgets: []"]);
    assert_eq!(world.record().path(), ["pa"; 2]);
}

#[test]
fn an_older_plugin_that_is_still_installed_gets_the_command_that_removes_it() {
    let scene = scene(&[]);
    let manifest = scene.home.profile().join("package.json");
    let mut profile: serde_json::Value = serde_json::from_slice(&fs::read(&manifest).unwrap()).unwrap();
    profile["dependencies"]["dsh-routed-subagent"] = json!("1.0.0");
    fs::write(manifest, profile.to_string()).unwrap();
    mentions(&scene.start("[]").command("/routes"), &["dsh plugin", "remove dsh-routed-subagent"]);
}

#[test]
fn a_section_stranded_by_an_earlier_import_is_pointed_out() {
    let scene = scene(&[]);
    let stranded = "subagent-default-model:\n  provider: pb\n  model: m\n";
    fs::write(scene.home.path().join("settings.yaml.imported"), stranded).unwrap();
    let world = scene.start("[]");
    world.run(0);
    mentions(&world.said("settings.yaml.imported"), &[POOL]);
}

#[test]
fn routes_shows_why_a_route_rests_and_reset_puts_it_back() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", spent());
    world.run(0);
    world.mend("pa");
    mentions(&world.command("/routes"), &["pa/m", "pb/m", "until"]);

    mentions(&world.command("/routes reset nowhere/m"), &["nowhere/m"]);
    world.run(1);
    world.command("/routes reset pa/m");
    omits(&world.command("/routes"), &["until"]);
    world.run(2);
    assert_eq!(world.record().path()[3..], ["pb", "pb", "pa", "pa"]);
}

#[test]
fn routes_check_tests_the_configuration_against_the_host() {
    let stale = "rootModels: [old], models: { old: { provider: pb, model: m, reasoningEfforts: [extreme] } }";
    let roomy = limits("providers: { pa: { maxConcurrent: 20 } }");
    let world = start(&(pool(&["pa", "absent"], "") + &row(ROUTED, stale) + &roomy + &host_cap(2)));
    mentions(&world.command("/routes check"), &["absent", "extreme", "maxActiveSubagents"]);
    mentions(&world.command("/routes nonsense"), &["reset", "check", "usage"]);
}

#[test]
fn a_misspelt_limit_is_reported_and_a_misspelt_budget_shuts_the_routes_that_it_may_have_meant() {
    let serving =
        |models: &[&str]| Provider { models: models.iter().map(|&id| id.into()).collect(), ..Provider::default() };
    let scene = scene(&[("metered", serving(&["m"])), ("plan", serving(&["large-v1", "large-v2"]))]);
    let entries = "{ provider: metered, model: m }, { provider: plan, model: large-v1 }, { provider: pa, model: m }";
    let patch = |provider: &str, model: &str| {
        let budgets = format!(
            "{{ per: month, tokens: 9000, provider: {provider} }}, {{ per: month, tokens: 9000, model: {model} }}, \
             {{ per: month, tokens: 9000, provider: elsewhere }}"
        );
        row(POOL, &format!("strategy: priority, models: [{entries}]"))
            + &limits(&format!("providers: {{ meterd: {{ maxConcurrent: 1 }} }}, budgets: [{budgets}]"))
    };
    let world = scene.start(&patch("Metered", "large-vl"));
    world.steps(1);
    world.run(0);
    mentions(&world.said("providers.meterd"), &["did you mean metered?"]);
    mentions(&world.said("budgets[0].provider"), &["did you mean metered?", "refused"]);
    mentions(&world.said("budgets[1].model"), &["large-v1", "refused"]);
    omits(&world.said("budgets[2].provider"), &["refused"]);
    assert_eq!(world.delegate(1, &named("metered"))["stopReason"], "error");

    // A model that the host has is no slip for its sibling, though no pool lists it.
    world.edit(&patch("Metered", "large-v2"));
    world.run(2);
    world.edit(&patch("metered", "large-v2"));
    world.run(3);
    assert_eq!(world.record().path(), ["pa", "plan", "metered"]);
}
