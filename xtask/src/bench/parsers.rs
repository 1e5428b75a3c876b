//! Times each parser on awkward input, at one size and at ten times that size. Linear time gives a ratio near 10.

use std::time::{Duration, Instant};

use yardmaster_core::fuzz::{TARGETS, Target};

use super::print_table;

/// Ten times this is still within the limit on a list's items.
const ITEMS: usize = 100;
const REPEATS: usize = 5;

/// A target, what its input is, and the input: each part between `<` and `>` is repeated, with `#` as its number.
const CASES: [(&str, &str, &str); 14] = [
    ("failure", "one clause", "QUOTA 429 <key limit ># reached"),
    ("failure", "one run", "hunter2 401 <sk-#.>"),
    ("resets", "cues", "<try again in # >"),
    ("resets", "Chinese amounts", "<# 小时>"),
    ("configuration", "entries", r#"{"models": [<"p#/m#",> "a/m"]}"#),
    ("configuration", "unknown keys", r#"{<"stratgy#": 1,> "model": "a/m"}"#),
    (
        "configuration",
        "budgets",
        r#"{"budgets": [{"per": "day", "tokens": 1<}, {"per": "day", "model": "m#", "tokens": 1>}]}"#,
    ),
    (
        "configuration",
        "misspelt policies",
        r#"{"rootModels": "p", "models": {<"policy#": {"model": "a/m", "reasoningEfforts": "low", "spawnableModels": "polcy#"},> "p": 1}}"#,
    ),
    ("patches", "rows", r#"[<{"id": "yardmaster#", "config": {"model": "a/m"}},> {}]"#),
    (
        "patches",
        "replaced rows",
        r#"[<{"id": "yardmaster", "config": {"budgets": [{"tokens": #}], "prices": 1}},> {"id": "yardmaster", "config": {"prices": [<[#],> 1], "budgets": [<{"tokens": #},> 1]}}]"#,
    ),
    (
        "usage",
        "windows",
        "https://a.example\n{\"limits\": [<{\"window\": {\"duration\": #}, \"detail\": {\"limit\": 9, \"used\": 1}},> {}]}",
    ),
    (
        "arguments",
        "a long prompt",
        r#"{"description": "d", "model": "quick", "reasoning_effort": "low", "prompt": "<word # >"}"#,
    ),
    ("arguments", "unknown keys", r#"{<"key#": 1,> "model": "quick"}"#),
    ("arguments", "words", "reset <a/m# >"),
];

pub(super) fn run() {
    let row = |(name, what, template): (&str, &str, &str)| {
        let (_, target) = TARGETS.into_iter().find(|(own, _)| *own == name).expect("a case names a target");
        let [small, large] = [ITEMS, 10 * ITEMS].map(|items| least_time(target, &expand(template, items)));
        let ratio = large.div_duration_f64(small);
        vec![name.into(), what.into(), format!("{small:.1?}"), format!("{large:.1?}"), format!("{ratio:.1}")]
    };
    print_table("Parsers", &["target", "input", "100 items", "1,000 items", "ratio"], CASES.map(row));
}

fn expand(template: &str, items: usize) -> String {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => (1..items).map(|number| part.replace('#', &number.to_string())).collect(),
    };
    template.split(['<', '>']).enumerate().map(part).collect()
}

fn least_time(target: Target, input: &str) -> Duration {
    let time = |_| {
        let began = Instant::now();
        target(input);
        began.elapsed()
    };
    (0..REPEATS).map(time).min().unwrap_or_default()
}
