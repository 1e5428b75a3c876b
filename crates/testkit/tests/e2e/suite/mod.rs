//! The tests that run under each contract, and the few words they are written in.

mod adaptive;
mod budgets;
mod configuration;
mod failover;
mod lifecycle;
mod limits;
mod outages;
mod pool;
mod promises;
mod routed;
mod routed_rights;
mod silence;
mod stress;

use serde_json::{Value, json};
use yardmaster_testkit::{Call, DEEPSEEK, Fault, Provider, Template, prompt};

use crate::world::{Scene, World};

const POOL: &str = "subagent-default-model";
const ROUTED: &str = "routed-subagent";
const LIMITS: &str = "yardmaster";

/// The patch that unloads the plugin.
const UNLOADED: &str = "- { id: subagent-default-model, disabled: true }
- { id: routed-subagent, disabled: true }
- { id: yardmaster, disabled: true }
";

fn scene(extra: &[(&str, Provider)]) -> Scene {
    Scene::new(&Template::packed("headless").unwrap(), super::CONTRACT, extra)
}

fn start(patch: &str) -> World {
    scene(&[]).start(patch)
}

/// One row of a patch; `config` is the inside of a YAML flow mapping.
fn row(id: &str, config: &str) -> String {
    format!("- {{ id: {id}, config: {{ {config} }} }}\n")
}

fn routes(providers: &[&str]) -> Value {
    let model = |provider| if provider == DEEPSEEK { "deepseek-flash" } else { "m" };
    providers.iter().map(|&provider| json!({ "provider": provider, "model": model(provider) })).collect()
}

/// The pool row, with one entry for each provider and any `more` keys.
fn pool(providers: &[&str], more: &str) -> String {
    row(POOL, &format!("models: {}, {more}", routes(providers)))
}

fn priority(providers: &[&str]) -> String {
    pool(providers, "strategy: priority")
}

fn limits(config: &str) -> String {
    row(LIMITS, config)
}

/// The host's own limit on children.
fn host_cap(children: u32) -> String {
    row("subagent", &format!("maxActiveSubagents: {children}"))
}

fn routed(task: u32, policy: &str, effort: &str) -> Call {
    Call::delegate("routed_subagent", task).with("model", policy).with("reasoning_effort", effort)
}

/// A workflow that runs one child, with `options` as the second argument of `agent()`.
fn workflow(task: u32, options: &str) -> Call {
    let script = format!("return await agent('{}', {options})", prompt(task));
    Call::new("workflow", json!({ "script": script, "meta": { "name": "one", "description": "Runs one child." } }))
}

fn named(provider: &str) -> Value {
    routes(&[provider])[0].clone()
}

fn overloaded() -> Fault {
    Fault::status(503, "The engine is overloaded")
}

fn spent() -> Fault {
    Fault::status(429, "You exceeded your current quota")
}

#[track_caller]
fn mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn omits(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}
