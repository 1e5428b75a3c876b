//! What a piece of configuration was meant to set up, judged by its shape, for when it cannot be used as written.

use serde_json::{Map, Value};

use super::reader::plain;

/// Whether anything in it, at any depth and however misspelt, may be meant to limit spending.
pub(crate) fn may_limit_spend(value: &Value) -> bool {
    let names_limit = |key: &str| {
        let key = plain(key);
        let near = |name| strsim::osa_distance(&key, name) <= 1;
        key.contains("budget") || ["budget", "budgets", "limits", "quota", "plan", "store"].into_iter().any(near)
    };
    // With a full-width colon, or no space after one, YAML reads a key and its value as one piece of text.
    let is_mistyped = |words: &str| words.split([':', '：']).next().is_some_and(names_limit);
    let is_amount = |key: &str| ["cost", "spend", "token"].into_iter().any(|unit| plain(key).contains(unit));
    let limits =
        |(key, value): (&String, &Value)| (is_set(value) && names_limit(key)) || (value.is_number() && is_amount(key));
    value.as_str().is_some_and(is_mistyped) || any_map(value, &|map| is_budget(map) || map.iter().any(limits))
}

/// Whether it has a budget, a list called `budgets` or a plan, at any depth.
pub(crate) fn holds_budget(value: &Value) -> bool {
    let is_listed = |(key, value): (&String, &Value)| match plain(key).as_str() {
        "budgets" | "budget" => value.as_array().is_some_and(|items| !items.is_empty()),
        "plan" => value.get("usage").is_some(),
        _ => false,
    };
    any_map(value, &|map| is_budget(map) || map.iter().any(is_listed))
}

/// Whether it lists the models of a pool, at its top or under keys that mean nothing else.
pub(crate) fn holds_pool(value: &Value) -> bool {
    let Some(map) = value.as_object().filter(|map| !is_budget(map)) else { return false };
    map.iter().any(|(key, value)| match key.as_str() {
        "model" | "models" => is_set(value) && !value.is_object(),
        "providers" | "prices" => false,
        _ => holds_pool(value),
    })
}

fn is_budget(map: &Map<String, Value>) -> bool {
    let has = |keys: &[&str]| keys.iter().any(|key| map.get(*key).is_some_and(|value| !value.is_object()));
    has(&["per", "every"]) && has(&["tokens", "cost", "requests"])
}

pub(crate) fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
        Value::String(words) => !words.trim().is_empty(),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

fn any_map(value: &Value, test: &dyn Fn(&Map<String, Value>) -> bool) -> bool {
    match value {
        Value::Object(map) => test(map) || map.values().any(|inner| any_map(inner, test)),
        Value::Array(items) => items.iter().any(|item| any_map(item, test)),
        _ => false,
    }
}
