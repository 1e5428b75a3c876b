use serde_json::{Value, json};

use super::*;
use crate::config::Row;

fn budgets() -> Value {
    json!({"budgets": [{"per": "day", "tokens": 1000}]})
}

fn pool() -> Value {
    json!({"provider": "a", "models": ["m"]})
}

fn survey(profile: &Value, home: &Value) -> Survey {
    let file = |path: &str, rows: &Value| YamlFile { path: path.into(), content: Some(rows.clone()) };
    Survey { patches: vec![file("profile.yml", profile), file("home.yml", home)], ..Survey::default() }
}

/// Asserts whose children are refused (`Limits` stands for all), and that the one problem holds `mend`.
#[track_caller]
fn assert_found(survey: &Survey, refused: Option<Row>, mend: &str) {
    let found = survey.leftovers();
    let [RowProblem { row, problem }] = found.as_slice() else { panic!("{found:#?}") };
    assert_eq!(problem.is_error().then_some(*row), refused, "{problem}");
    assert!(problem.message.en.contains(mend) && problem.message.en.contains("profile.yml"), "{problem}");
}

fn in_profile(rows: &Value) -> Survey {
    survey(rows, &json!([]))
}

#[test]
fn a_budget_that_never_reaches_the_plugin_refuses_every_child() {
    let list = &budgets()["budgets"];
    for (rows, mend) in [
        (
            json!([{"id": "yardmaster", "config": null, "budgets": list}]),
            "ignores budgets; settings belong under config",
        ),
        (json!([{"id": "yardmaster", "confg": budgets()}]), "did you mean config?"),
        (json!([{"id": "yardmaster", "config": {"budgets": null}}, list[0]]), "row 2 of profile.yml stands alone"),
        (json!([{"id": "yardmaster"}, {"config": budgets()}]), "give it the line \"id: yardmaster\""),
        (json!([{"id": "yardmastr", "config": budgets()}]), "to \"id: yardmaster\""),
        (json!([{"id": "Yard-Master", "config": {"store": {"url": "redis://localhost"}}}]), "to \"id: yardmaster\""),
        (json!([{"id": "dsh-yardmaster", "config": budgets()}]), "to \"id: yardmaster\""),
        (json!([{"id": "limits", "name": "dsh-yardmaster", "config": budgets()}]), "to \"id: yardmaster\""),
        (
            json!([{"id": "yardmaster", "name": "yardmaster", "config": budgets()}]),
            "delete its line \"name: yardmaster\"",
        ),
        (json!([{"id": "subagent-default-model", "config": pool(), "budgets": list}]), "ignores budgets"),
        (json!([{"id": "routed-subagent", "config": budgets()}]), "move them to row yardmaster"),
        (json!([{"id": "routed-subagent", "config": {"budgets": [{"period": "day"}]}}]), "move them"),
        (json!([{"id": "yrdmstr", "config": budgets()}]), "to \"id: yardmaster\""),
        (json!([{"id": "yard-manager", "config": budgets()}]), "to \"id: yardmaster\""),
        (json!([{"id": "yardmaster", "disabled": "no", "config": budgets()}]), "takes \"disabled: no\" for true"),
    ] {
        assert_found(&in_profile(&rows), Some(Row::Limits), mend);
    }
}

#[test]
fn a_pool_that_never_reaches_the_plugin_refuses_its_children() {
    let renamed = "to \"id: subagent-default-model\"";
    for (rows, mend) in [
        (json!([{"id": "subagent-default-model", "provider": "a", "model": "m"}]), "ignores provider, model"),
        (json!([{"id": "subagent-default-models", "config": pool()}]), renamed),
        (json!([{"id": "default-subagent-model", "config": pool()}]), renamed),
        (json!([{"id": "dsh-yardmaster", "config": pool()}]), renamed),
        (json!([{"id": "subagent-pool", "config": pool()}]), renamed),
        (json!([{"id": "subagent", "config": pool()}]), renamed),
        (json!([{"id": "subagent-default-model", "disabled": "false", "config": pool()}]), "without quotes"),
        (json!([{"id": "dsh-yardmaster/pool", "config": pool()}]), renamed),
        (
            json!([{"id": "dsh-subagent-default-model", "name": "dsh-subagent-default-model", "config": pool()}]),
            " and delete",
        ),
        (json!([{"id": "subagent-default-model", "name": "dsh-yardmaster", "config": pool()}]), "delete its line"),
        (
            json!([{"id": "subagent-default-model", "config": {"models": null}}, {"provider": "a", "model": "m"}]),
            "indent",
        ),
        (json!([{"id": "yardmaster", "config": pool()}]), "move them to row subagent-default-model"),
    ] {
        assert_found(&in_profile(&rows), Some(Row::Pool), mend);
    }
}

#[test]
fn a_later_row_may_drop_budgets_or_a_pool_only_by_saying_so() {
    let row = |id: &str, config: Value| json!({"id": id, "config": config});
    let (budgeted, pooled) = (row("yardmaster", budgets()), row("subagent-default-model", pool()));
    let silent = row("yardmaster", json!({"maxWaitMs": 5}));
    let other = row("yardmaster", json!({"budgets": [{"per": "week", "tokens": 5}]}));
    assert_found(&in_profile(&json!([budgeted, silent])), Some(Row::Limits), "budgets: []");
    let blank = row("yardmaster", json!({"budgets": null}));
    assert_found(&survey(&json!([budgeted]), &json!([blank])), Some(Row::Limits), "budgets: []");
    let plan = |provider| row("yardmaster", json!({"providers": {"kimi": provider}}));
    let plans = [json!({"plan": {"usage": "kimi"}}), json!({"maxConcurrent": 2})].map(plan);
    assert_found(&in_profile(&json!(plans)), Some(Row::Limits), "drops providers");
    assert_found(&in_profile(&json!([budgeted, other])), Some(Row::Limits), "merge the two rows");
    assert_found(
        &survey(&json!([budgeted]), &json!([silent])),
        Some(Row::Limits),
        "row 1 (id: yardmaster) of home.yml",
    );
    assert_found(&in_profile(&json!([silent, budgeted])), None, "drops maxWaitMs");
    let bare = row("subagent-default-model", json!({"strategy": "random"}));
    assert_found(&in_profile(&json!([pooled, bare])), Some(Row::Pool), "drops provider, models");

    assert_eq!(in_profile(&json!([budgeted, row("yardmaster", json!({"budgets": []}))])).leftovers(), []);
    assert_eq!(survey(&json!([budgeted, pooled]), &json!([other, pooled])).leftovers(), []);
}

#[test]
fn what_loses_neither_a_pool_nor_a_budget_is_only_warned_of() {
    let (in_force, left) = (
        json!({"id": "subagent-default-model", "config": pool()}),
        json!({"id": "dsh-subagent-default-model", "config": pool()}),
    );
    let policies = json!({"rootModels": "plan", "models": {"plan": {"model": "a/m"}}});
    for (rows, mend) in [
        (json!([left, in_force]), "is ignored"),
        (json!([{"id": "dsh-routed-subagent", "config": policies}]), "to \"id: routed-subagent\""),
        (json!([{"id": "yardmastr", "config": {"maxWaitMs": 5}}]), "is ignored"),
        (json!([{"id": "costs", "config": budgets()}]), "if they are meant for it"),
        (json!([{"id": "workers", "config": pool()}]), "move them to row subagent-default-model"),
    ] {
        assert_found(&in_profile(&rows), None, mend);
    }
}

#[test]
fn sound_rows_other_plugins_and_what_is_switched_off_draw_no_word() {
    let rows = json!([
        {"id": "yardmaster", "name": "dsh-yardmaster", "config": budgets()},
        {"id": "yardmaster", "disabled": false},
        {"id": "agent-default-model", "config": {"provider": "a", "model": "m"}},
        {"id": "subagent", "config": {"maxActiveSubagents": 20}},
        {"id": "tool-subagent", "config": {"agentOptions": {"model": "m"}}},
        {"id": "subagent-model-selection-settings", "config": {"defaultModel": {"model": "m"}}},
        {"id": "llm-deepseek", "config": {"models": [{"id": "m"}]}},
        {"id": "subagent-model-selection-settings", "config": {"allowedModels": [{"provider": "a", "model": "m"}]}},
        {"insert": [{"id": "costs", "name": "dsh-costs"}]},
        {"id": "costs", "config": budgets()},
        {"id": "dsh-yardmaster", "disabled": true, "config": budgets()},
        {"id": "subagent-default-model", "confg": pool(), "disabled": true},
    ]);
    assert_eq!(in_profile(&rows).leftovers(), []);
}

#[test]
fn an_older_plugin_and_a_stranded_section_are_pointed_out() {
    let mut survey = in_profile(&json!([{"id": "dsh-subagent-default-model", "config": pool()}]));
    survey.packages = vec!["@someone/dsh-subagent-default-model".into()];
    let sections = json!({"routed-subagent": {"maxDepth": 2}, "subagent-default-model": pool()});
    survey.imported = Some(YamlFile { path: "imported".into(), content: Some(sections) });
    let found = survey.leftovers();
    let said = [
        "remove @someone/dsh-subagent-default-model",
        r#"{ id: routed-subagent, config: {"maxDepth":2} }"#,
        "is ignored",
    ];
    assert_eq!(found.len(), said.len(), "{found:#?}");
    for (RowProblem { problem, .. }, said) in found.iter().zip(said) {
        assert!(!problem.is_error() && problem.message.en.contains(said), "{problem}");
    }
}
