use serde_json::{Value, json};

use crate::config::Limits;

fn said(row: &Value) -> Vec<String> {
    Limits::read(&row.to_string()).problems.iter().map(ToString::to_string).collect()
}

#[test]
fn every_fault_of_a_plan_names_its_path_and_its_mend() {
    let windows = json!([
        {"every": "5h", "requests": 1, "tokens": 1},
        {"every": 5, "requests": 1},
        {"every": "1 month", "requests": 1},
        {"every": "400d", "requests": 1},
        {"every": "session", "requests": 1},
        {"every": "day", "cost": 1},
    ]);
    let faults = said(&json!({"providers": {"a": {"plan": {"usage": "kimmi", "windows": windows, "reserve": 120}}}}));
    assert_eq!(
        faults.iter().map(|fault| fault.strip_prefix("providers.a.plan.").unwrap()).collect::<Vec<_>>(),
        [
            "usage: unknown value; did you mean kimi?",
            "windows[0]: sets more than one of requests, tokens and cost; give each its own item of the list",
            "windows[1].every: must be a duration such as 90s, 5 min, 1h or 30d, not 5",
            "windows[2].every: must be a duration such as 90s, 5 min, 1h or 30d, not \"1 month\"",
            "windows[3].every: must be from 1s to 366d, not \"400d\"",
            "windows[4].every: unknown value; use one of: day, week, month",
            "windows[5].cost: no route under it has a price; add one under prices, or count tokens or requests",
            "reserve: must be a percent from 0 to 100, such as 20, not 120",
        ]
    );
}

#[test]
fn a_plan_and_a_wait_as_people_type_them_read_like_clean_ones() {
    let row = |wait: Value, reserve: Value, window: Value| {
        let plan = json!({"reserve": reserve, "windows": [window]});
        Limits::read(&json!({"maxWaitMs": wait, "providers": {"a": {"plan": plan}}}).to_string()).config.unwrap()
    };
    assert_eq!(
        row(json!(" 1.5 Min"), json!("20 %"), json!({"every": "Week", "requests": "6_000", "sliding": "yes"})),
        row(json!(90_000), json!(20), json!({"every": "7d", "requests": 6000, "sliding": true})),
    );
}

#[test]
fn a_reserve_that_may_be_a_fraction_is_refused() {
    let faults = said(&json!({"providers": {"a": {"plan": {"usage": "glm", "reserve": 0.2}}}}));
    assert_eq!(faults, ["providers.a.plan.reserve: must be a percent from 0 to 100, such as 20, not 0.2"]);
}

#[test]
fn a_mistyped_price_is_not_also_a_missing_one() {
    let prices = json!({"a": {"m": {"input": "0,5", "output": 2}}});
    assert_eq!(said(&json!({"prices": prices, "budgets": [{"per": "day", "cost": 1}]})).len(), 1);
}
