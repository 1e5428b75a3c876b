//! The `routed_subagent` tool: two calls that the allowlist permits, and one that it refuses.

use anyhow::{Context, Result, ensure};
use console::style;
use yardmaster_testkit::{Call, FanOut, Fault, Generation, Home, Provider, Providers, ROOT, Request, Role, Template};

use super::board::colour;
use super::{PROVIDERS, introduce};

/// What the main agent asks for: a policy and an effort.
const CHOICES: [(&str, &str); 3] = [("quick", "low"), ("deep", "high"), ("quick", "high")];
const PATCH: &str = "\
- id: routed-subagent
  config:
    rootModels: [quick, deep]
    models:
      quick: { provider: alpha, model: m, reasoningEfforts: [low], maxTokens: 4096 }
      deep:
        provider: beta
        model: m
        reasoningEfforts: [high]
        maxTokens: 16384
        fallbacks: [{ provider: gamma, model: m }]
";

pub(super) fn show(template: &Template, generation: Generation) -> Result<()> {
    let plot = "The main agent picks a policy and an effort for each of three tasks; beta is still down.";
    introduce("2. The routed_subagent tool", plot, PATCH);

    let providers =
        Providers::start(PROVIDERS.map(|name| (name, Provider::default().efforts(&["low", "high"]).timed(300, 500))))?;
    providers.change("beta", |provider| provider.fault = Some(Fault::status(503, "Service unavailable")));
    let calls = (0..).zip(CHOICES).map(|(task, (policy, effort))| {
        Call::delegate("routed_subagent", task).with("model", policy).with("reasoning_effort", effort)
    });
    providers.script(FanOut { calls: calls.collect(), steps: 1 }.script());
    let home = Home::new(template, &providers, generation)?;
    home.patch(PATCH)?;
    let host = home.run("Delegate.")?;
    ensure!(host.wait()?.success(), "the host failed:\n{}", host.stderr());

    let requests = providers.requests();
    let main = requests.iter().rfind(|request| request.provider == ROOT).context("the main agent never ran")?;
    println!("  {}", style("        policy  effort  outcome").dim());
    for ((task, (policy, effort)), result) in (0..).zip(CHOICES).zip(main.said(Role::Tool)) {
        let attempts: Vec<_> = requests.iter().filter(|request| request.task == Some(task)).map(describe).collect();
        let outcome = if attempts.is_empty() {
            format!("{} no subagent started\n{:26}{}", style("✗").red(), "", style(result).dim())
        } else {
            attempts.join(" → ")
        };
        println!("  task {task}  {policy:6}  {effort:6}  {outcome}");
    }
    let finished = requests.iter().filter(|request| request.finished()).count();
    ensure!(finished == 2, "{finished} routed subagents finished, not the two that are permitted");
    Ok(())
}

/// One attempt, as its provider received it.
fn describe(request: &Request) -> String {
    let provider = colour(&request.provider).apply_to(&request.provider);
    if !request.answered() {
        return format!("{} {provider}", style("✗").red());
    }
    let effort = request.effort.iter().map(|effort| format!(", effort {effort}"));
    let cap = request.max_tokens.iter().map(|tokens| format!(", at most {tokens} tokens"));
    format!("{} {provider}{}", style("✓").green(), effort.chain(cap).collect::<String>())
}
