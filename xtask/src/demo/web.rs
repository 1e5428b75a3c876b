//! The settings page and the live panel: the host's web app, with a fan-out that any first message starts.

use std::io;
use std::time::Duration;

use anyhow::Result;
use console::style;
use yardmaster_testkit::{Call, FanOut, Fault, Provider, Providers, Reply, Usage, WebApp};

use super::introduce;

const TASKS: [&str; 12] = [
    "Audit the auth module",
    "Map the billing API",
    "Find unused exports",
    "Review the migrations",
    "Trace the slow query",
    "Check the error paths",
    "List the flaky tests",
    "Read the changelog",
    "Profile the importer",
    "Compare the two parsers",
    "Find the flags",
    "Count the TODOs",
];
/// The tasks from this one on go through the routed tool.
const FIRST_ROUTED: u32 = 10;
const STEPS: usize = 6;
const PATCH: &str = "\
- id: subagent-default-model
  config:
    models:
      - { provider: alpha, model: swift, weight: 2 }
      - { provider: beta, model: sage, reasoningEffort: high }
      - { provider: gamma, model: atlas }
- id: routed-subagent
  config:
    rootModels: [quick]
    models:
      quick: { provider: alpha, model: swift, reasoningEfforts: [low], description: Look-ups and small edits. }
- id: yardmaster
  config:
    providers: { alpha: { maxConcurrent: 4 }, gamma: { maxConcurrent: 4 } }
    prices:
      alpha: { swift: { input: 0.5, output: 2, cacheRead: 0.05 } }
      beta: { sage: { input: 2, output: 8, cacheRead: 0.2 } }
      gamma: { atlas: { input: 1, output: 4, cacheRead: 0.1 } }
    budgets: [{ per: day, cost: 5 }, { per: month, provider: gamma, tokens: 5000000 }]
- id: subagent
  config: { maxActiveSubagents: 12 }
";

pub(super) fn serve() -> Result<()> {
    let provider = |model: &str, first_token_ms, stream_ms| Provider {
        models: vec![model.into()],
        ..Provider::default().efforts(&["low", "high"]).timed(first_token_ms, stream_ms)
    };
    let providers = Providers::start([
        ("alpha", provider("swift", 500, 1300)),
        ("beta", provider("sage", 1100, 1800)),
        ("gamma", provider("atlas", 800, 1500)),
    ])?;
    let call = |task| match task {
        ..FIRST_ROUTED => Call::delegate("subagent", task),
        _ => Call::delegate("routed_subagent", task).with("model", "quick").with("reasoning_effort", "low"),
    };
    let calls = (0..).zip(TASKS).map(|(task, label)| call(task).with("description", label));
    let fan_out = FanOut { calls: calls.collect(), steps: STEPS }.script();
    providers.script(move |request| {
        if request.provider == "beta" && request.step >= STEPS / 2 {
            return Reply::fault(Fault::status(429, "You have reached your usage limit. It resets in 10 minutes."));
        }
        let usage = Usage { input: 6000, cache_read: 5000 * request.step as u64, output: 900 };
        Reply { usage, ..fan_out(request) }
    });

    let app = WebApp::start(&providers, PATCH, Vec::new())?;
    let plot = format!("{} subagents share three providers. Half-way, beta's plan runs out.", TASKS.len());
    introduce("The web app", &plot, PATCH);
    println!("Open {}\n", style(&app.url).cyan().underlined());
    println!("  The panel:     send any message in a new session, then choose its Routes tab.");
    println!("  The settings:  Plugins, then Yardmaster. A new session runs the fan-out again on what you saved.");
    println!("  As text:       send /routes, /routes check or /routes usage.\n\nPress Enter to stop.");
    if io::stdin().read_line(&mut String::new())? == 0 {
        // Started with no input, as in the background: nobody can press Enter.
        app.host.wait_within(Duration::from_hours(24))?;
    }
    Ok(())
}
