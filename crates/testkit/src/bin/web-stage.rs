//! Lends the scripted providers and the web app to the browser tests, which are written in TypeScript.
//!
//! The first line of standard input is a [`Setup`]. Each further one is an [`Order`], and gets one line of
//! JSON in answer. Everything stops when the input closes.

use std::io;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Fault, Outcome, Provider, Providers, Request, WebApp};

#[derive(Deserialize)]
struct Setup {
    patch: String,
    overlay: Vec<Value>,
    /// What each provider offers.
    models: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "camelCase")]
enum Order {
    /// Tell the app's address and the profile's folder.
    Locate,
    /// Have the main agent of each new session call `tool` once for each of `calls`, with those arguments added.
    Script { tool: String, calls: Vec<serde_json::Map<String, Value>>, steps: usize },
    /// Have a provider answer with an HTTP error.
    Fail { provider: String, status: u16, message: String },
    /// Hold children's requests back from this step on, and let earlier ones go.
    Hold { step: usize },
    /// Wait until so many children are being held back.
    Held { children: usize },
    /// Let every held request go.
    Release,
    /// Wait until so many children have finished, and tell where each gave its last answer.
    Finished { children: usize },
}

fn main() -> Result<()> {
    let mut lines = io::stdin().lines();
    let setup: Setup = serde_json::from_str(&lines.next().context("no set-up was given")??)?;
    let provider = || Provider { models: setup.models.clone(), ..Provider::default().efforts(&["low", "high"]) };
    let providers = Providers::start(["pa", "pb"].map(|name| (name, provider())))?;
    let app = WebApp::start(&providers, &setup.patch, setup.overlay)?;

    let mut gate = None;
    for line in lines {
        let mut answer = Value::Null;
        match serde_json::from_str(&line?)? {
            Order::Locate => answer = json!({ "url": app.url, "profile": app.home.profile() }),
            Order::Script { tool, calls, steps } => {
                let calls = (0..).zip(calls).map(|(task, arguments)| {
                    arguments
                        .into_iter()
                        .fold(Call::delegate(&tool, task), |call, (name, value)| call.with(&name, value))
                });
                providers.script(FanOut { calls: calls.collect(), steps }.script());
            }
            Order::Fail { provider, status, message } => {
                providers.change(&provider, |provider| provider.fault = Some(Fault::status(status, &message)));
            }
            Order::Hold { step } => {
                drop(gate.replace(providers.hold(move |request| request.task.is_some() && request.step >= step)));
            }
            Order::Held { children } => providers.wait("the children to be held", |requests| {
                let held = requests.iter().filter(|request| matches!(request.outcome, Outcome::Held));
                (held.count() >= children).then_some(())
            })?,
            Order::Release => drop(gate.take()),
            Order::Finished { children } => {
                answer = providers.wait("the children to finish", |requests| {
                    let last: Vec<_> = requests.iter().filter(|request| request.finished()).map(describe).collect();
                    (last.len() >= children).then(|| last.into())
                })?;
            }
        }
        println!("{answer}");
    }
    Ok(())
}

fn describe(request: &Request) -> Value {
    json!({ "provider": request.provider, "effort": request.effort, "maxTokens": request.max_tokens })
}
