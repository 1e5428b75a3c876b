//! The few words that the tests are written in.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use yardmaster_testkit::{Call, DEEPSEEK, Fault, prompt};

pub(crate) const POOL: &str = "subagent-default-model";
pub(crate) const ROUTED: &str = "routed-subagent";
pub(crate) const LIMITS: &str = "yardmaster";

/// The patch that unloads the plugin.
pub(crate) const UNLOADED: &str = "- { id: subagent-default-model, disabled: true }
- { id: routed-subagent, disabled: true }
- { id: yardmaster, disabled: true }
";

pub(crate) const POLICIES: &str = "maxDepth: 2, rootModels: [quick, deep], models: {
    quick: { provider: pa, model: m, reasoningEfforts: [low, high], maxTokens: 1234, description: Look-ups. },
    deep: { provider: pb, model: m, reasoningEfforts: [high], spawnableModels: [deep, helper] },
    helper: { provider: pc, model: m, reasoningEfforts: [low], description: Errands. } }";

/// One row of a patch; `config` is the inside of a YAML flow mapping.
pub(crate) fn row(id: &str, config: &str) -> String {
    format!("- {{ id: {id}, config: {{ {config} }} }}\n")
}

pub(crate) fn routes(providers: &[&str]) -> Value {
    let model = |provider| if provider == DEEPSEEK { "deepseek-flash" } else { "m" };
    providers.iter().map(|&provider| json!({ "provider": provider, "model": model(provider) })).collect()
}

/// The pool row, with one entry for each provider and any `more` keys.
pub(crate) fn pool(providers: &[&str], more: &str) -> String {
    row(POOL, &format!("models: {}, {more}", routes(providers)))
}

pub(crate) fn priority(providers: &[&str]) -> String {
    pool(providers, "strategy: priority")
}

pub(crate) fn limits(config: &str) -> String {
    row(LIMITS, config)
}

/// The host's own limit on children.
pub(crate) fn host_cap(children: u32) -> String {
    row("subagent", &format!("maxActiveSubagents: {children}"))
}

pub(crate) fn routed(task: u32, policy: &str, effort: &str) -> Call {
    Call::delegate("routed_subagent", task).with("model", policy).with("reasoning_effort", effort)
}

/// An allowlist with the one policy `only`, and any `more` keys.
pub(crate) fn only(policy: &str, more: &str) -> String {
    row(ROUTED, &format!("rootModels: [only], models: {{ only: {{ model: m, {policy} }} }}, {more}"))
}

/// The id in the result of a call that started a job.
pub(crate) fn job_in(result: &str) -> String {
    let id = result.strip_prefix("Started job ").and_then(|rest| rest.split_once('.'));
    id.unwrap_or_else(|| panic!("no job id in {result}")).0.into()
}

/// A workflow that runs one child, with `options` as the second argument of `agent()`.
pub(crate) fn workflow(task: u32, options: &str) -> Call {
    let script = format!("return await agent('{}', {options})", prompt(task));
    Call::new("workflow", json!({ "script": script, "meta": { "name": "one", "description": "Runs one child." } }))
}

pub(crate) fn named(provider: &str) -> Value {
    routes(&[provider])[0].clone()
}

pub(crate) fn overloaded() -> Fault {
    Fault::status(503, "The engine is overloaded")
}

pub(crate) fn spent() -> Fault {
    Fault::status(429, "You exceeded your current quota")
}

pub(crate) fn spent_for_hours() -> Fault {
    Fault::status(429, "You exceeded your current quota. It resets in 3 hours")
}

#[track_caller]
pub(crate) fn mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn omits(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}

/// Waits for something of which no event tells.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_mins(1), "never: {what}");
        sleep(Duration::from_millis(50));
    }
}
