use proptest::prelude::*;
use serde_json::json;

use super::*;

fn pool(row: &Value) -> Reading<PoolConfig> {
    PoolConfig::read(&row.to_string())
}

fn routed(row: &Value) -> Reading<Allowlist> {
    Allowlist::read(&row.to_string(), &["bash".to_owned()])
}

fn limits(row: &Value) -> Reading<Limits> {
    Limits::read(&row.to_string())
}

fn said<T>(reading: &Reading<T>) -> Vec<String> {
    reading.problems.iter().map(Problem::to_string).collect()
}

#[test]
fn every_fault_of_a_pool_is_reported_with_its_path_and_mend() {
    let reading = pool(&json!({
        "provider": "a", "stratgy": "random", "failoverEnabled": "perhaps",
        "models": ["m", " ", {"model": "m", "reasoningEfort": "high", "weight": 0}, 4.1, {"provider": "b"}],
    }));
    assert!(reading.config.is_none());
    assert_eq!(
        said(&reading),
        [
            "stratgy: unknown key; did you mean strategy?",
            "models[1]: is blank; fill it in or remove it",
            "models[2].reasoningEfort: unknown key; did you mean reasoningEffort?",
            "models[2].weight: must be a whole number from 1 to 1000000, not 0",
            "models[3]: must be text (put it in quotes), not 4.1",
            "models[4].model: is required; add it",
            "failoverEnabled: must be true or false, not \"perhaps\"",
        ]
    );
}

#[test]
fn a_row_as_people_type_it_reads_like_a_clean_one() {
    let clean = json!({
        "provider": "a", "strategy": "round-robin", "failoverEnabled": false, "failoverOn": ["AUTH"],
        "models": [{"model": "m", "reasoningEffort": "high", "weight": 2, "standbyAfterMs": 30000}],
    });
    let typed = json!({
        "provider": " a\u{3000}", "model": "", "strategy": "Round_Robin", "failoverEnabled": "No", "failoverOn": "auth",
        "models": [{"provider": null, "model": "m\r", "reasoningEffort": "High", "weight": "2", "standbyAfterMs": "30_000"}],
    });
    assert_eq!(pool(&typed).config, Some(pool(&clean).config.unwrap()));
}

#[test]
fn an_incomplete_pool_is_none_with_one_warning() {
    for row in [json!({"model": "m"}), json!({"models": ["m", "n"]}), json!({"provider": "a", "models": []})] {
        let reading = pool(&row);
        assert!(reading.config.is_none());
        assert_eq!(reading.problems.iter().map(|problem| problem.severity).collect::<Vec<_>>(), [Severity::Warning]);
    }
    assert!(pool(&json!({})).problems.is_empty());
}

#[test]
fn models_wins_over_model() {
    let config = pool(&json!({"provider": "a", "model": "x", "models": ["org/y"]})).config.unwrap();
    assert_eq!(config.entries.iter().map(|entry| entry.route.to_string()).collect::<Vec<_>>(), ["a/org/y"]);
}

#[test]
fn rows_past_a_limit_are_refused_with_one_problem() {
    assert_eq!(
        said(&pool(&json!({"provider": "a", "models": vec![""; 1001]}))),
        ["models: has 1001 items; keep at most 1000"]
    );
    assert_eq!(
        said(&pool(&json!({"provider": "a", "models": ["m".repeat(129)]}))),
        ["models[0]: is too long; use at most 128 characters"]
    );
    assert_eq!(said(&pool(&json!({"model": "m".repeat(5 << 20)}))), ["is too large; keep it under 4 MiB"]);
}

#[test]
fn an_allowlist_refuses_dangling_and_repeated_ids_and_a_taken_name() {
    let reading = routed(&json!({
        "toolName": "bash", "maxDepth": 1.5, "rootModels": ["quick", "quick", "quikc"],
        "models": {"quick": {"provider": "a", "model": "m", "reasoningEfforts": []}},
    }));
    assert_eq!(
        said(&reading),
        [
            "maxDepth: must be a whole number from 1 to 9007199254740991, not 1.5",
            "models.quick.reasoningEfforts: is empty; list the efforts allowed, or [default] for a model without any",
            "rootModels[1]: quick is listed twice; remove one",
            "rootModels[2]: unknown policy quikc; did you mean quick?",
            "toolName: collides with another tool named bash; choose another name",
        ]
    );
}

#[test]
fn ids_that_javascript_treats_specially_are_plain_text() {
    let policy = json!({"provider": "a", "model": "m", "reasoningEfforts": ["low"]});
    let allowlist = routed(&json!({"rootModels": ["__proto__"], "models": {"__proto__": policy}})).config.unwrap();
    assert!(allowlist.policies.contains_key("__proto__"));
    assert!(routed(&json!({"rootModels": ["constructor"], "models": {"a": policy}})).config.is_none());
}

#[test]
fn a_budget_needs_one_measure_and_a_cost_budget_needs_a_price() {
    let reading = limits(&json!({
        "prices": {"a": {"m": {"input": 1, "output": 2}}},
        "budgets": [{"per": "day"}, {"per": "daily", "tokens": 5}, {"per": "week", "cost": 1, "provider": "b"}],
    }));
    assert_eq!(
        said(&reading),
        [
            "budgets[0]: must set either tokens or cost, and not both",
            "budgets[1].per: unknown value; use one of: session, day, week, month",
            "budgets[2].cost: no route under this budget has a price; add one under prices, or budget tokens",
        ]
    );
}

#[test]
fn a_misspelt_budgets_key_still_counts_as_having_budgets() {
    assert!(Limits::may_have_budgets(r#"{"budget": [{"per": "day"}]}"#));
    assert!(!Limits::may_have_budgets(r#"{"budgets": [], "maxWait": 5}"#));
}

#[test]
fn a_bad_edit_keeps_the_last_good_configuration_and_a_bad_start_is_breakage() {
    let good = json!({"provider": "a", "model": "m"});
    let bad = json!({"modle": "m"});
    let mut setting = Setting::default();
    setting.update(Some(pool(&bad)));
    assert!(setting.breakage(Row::Pool).unwrap().contains("did you mean model?"));
    setting.update(Some(pool(&good)));
    setting.update(Some(pool(&bad)));
    assert!(setting.report().len() > 1 && setting.breakage(Row::Pool).is_none());
    assert_eq!(setting.config, pool(&good).config);
}

/// Any JSON, with enough of the real keys and values to reach every reader.
fn any_row() -> impl proptest::strategy::Strategy<Value = Value> {
    use proptest::strategy::Strategy as _;
    let known = "provider|model|models|reasoningEfforts?|strategy|weight|rootModels|spawnableModels|fallbacks|description|\
                 providers|maxConcurrent|prices|input|output|budgets|per|cost|tokens|day|maxWaitMs|a|__proto__|.{0,6}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        (0..5).prop_map(Value::from),
        known.prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 64, 6, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((known, inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

fn is_accounted_for<T>(reading: &Reading<T>) -> bool {
    let refused = reading.problems.iter().any(Problem::is_error);
    let worded =
        reading.problems.iter().all(|problem| !problem.to_string().contains('\n') && !problem.message.zh.is_empty());
    worded && if reading.config.is_some() { !refused } else { !reading.problems.is_empty() }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn any_row_is_either_used_or_explained(row in any_row()) {
        prop_assume!(!row.is_null() && row != json!({}));
        prop_assert!(is_accounted_for(&pool(&row)));
        prop_assert!(is_accounted_for(&routed(&row)));
        prop_assert!(is_accounted_for(&limits(&row)));
    }
}
