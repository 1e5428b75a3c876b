use proptest::prelude::{Just, Strategy, any, prop, prop_assert, prop_assume, prop_oneof, proptest};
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
    assert_eq!(pool(&json!({})).problems, []);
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
            "maxDepth: must be a whole number, 1 or more, not 1.5",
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
            "budgets[0]: has no size; add one of requests, tokens and cost",
            "budgets[1].per: unknown value; use one of: session, day, week, month",
            "budgets[2].cost: no route under it has a price; add one under prices, or count tokens or requests",
        ]
    );
}

#[test]
fn an_entry_with_no_provider_of_its_own_or_of_the_row_is_read_as_provider_and_model() {
    let routes = |row| pool(&row).config.unwrap().entries.into_iter().map(|entry| entry.route).collect::<Vec<_>>();
    let clean = routes(json!({"models": [{"provider": "a", "model": "m"}, {"provider": "b", "model": "org/n"}]}));
    assert_eq!(routes(json!({"models": ["a/m", {"model": "b / org/n"}]})), clean);
    assert_eq!(routes(json!({"model": "a/m"})), clean[..1]);
    assert_eq!(routes(json!({"provider": "b", "model": "org/n"})), clean[1..]);
}

#[test]
fn a_policy_has_either_routes_or_one_route_with_fallbacks() {
    let read = |mut policy: Value| {
        policy["reasoningEfforts"] = json!("low");
        routed(&json!({"rootModels": "p", "models": {"p": policy}}))
    };
    let pool = |policy| {
        let policy = &read(policy).config.unwrap().policies[0];
        (policy.strategy, policy.entries.iter().map(|entry| entry.route.to_string()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(pool(json!({"routes": ["a/m", "b/n"]})), (super::Strategy::RoundRobin, "a/m b/n".into()));
    assert_eq!(
        pool(json!({"provider": "a", "routes": "m", "strategy": "random"})),
        (super::Strategy::Random, "a/m".into())
    );
    assert_eq!(pool(json!({"model": "a/m", "fallbacks": ["b/n"]})), (super::Strategy::Fallback, "a/m b/n".into()));
    for (policy, problem) in [
        (json!({"routes": ["a/m"], "fallbacks": ["b/n"]}), "models.p.fallbacks: cannot be used with routes"),
        (json!({"model": "a/m", "strategy": "random"}), "models.p.strategy: needs routes"),
        (json!({"routes": ["m"]}), "models.p.routes[0].provider: is required"),
        (json!({"routes": []}), "models.p.model: is required"),
    ] {
        let said = said(&read(policy));
        assert!(said.len() == 1 && said[0].starts_with(problem), "{said:?}");
    }
}

/// Any JSON, with enough of the real keys and values to reach every reader.
fn any_row() -> impl Strategy<Value = Value> {
    let known = "provider|model|models|reasoningEfforts?|strategy|weight|rootModels|spawnableModels|fallbacks|routes|a/m|description|\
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

#[test]
fn what_an_input_method_leaves_in_an_id_is_pointed_out() {
    for (provider, stray) in [("ｋｉｍｉ", "ｋ"), ("“kimi”", "“"), ("kimi.", "."), ("deepseek–official", "–")]
    {
        let problems = PoolConfig::read(&json!({"provider": provider, "model": "通义-v2.5"}).to_string()).problems;
        let said: Vec<_> = problems.iter().map(Problem::to_string).collect();
        assert_eq!(said, [format!("provider: holds \"{stray}\", which is probably a typing slip")]);
    }
}
