//! Lends the scripted providers and the web app to the browser tests, which are written in TypeScript.
//!
//! The first line of standard input is a [`Setup`]. Each further one is an [`Order`], and gets one line of
//! JSON in answer. Everything stops when the input closes.

use std::io;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Fault, Outcome, Page, Provider, Providers, Reply, Request, Valkey, WebApp};

type Arguments = serde_json::Map<String, Value>;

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
    /// Tell the app's address, the profile's folder and the ledger's file.
    Locate,
    /// Kill the host, and start another on its home.
    Restart,
    /// Start a Valkey server, and tell its URL.
    StartStore,
    /// Kill that server.
    StopStore,
    /// Have the providers answer a request for `path` with `body`.
    Publish { path: String, body: Value },
    /// Have the main agent of each new session call `tool` once for each of `calls`, with those arguments added.
    /// With `nested`, the first child begins with such a call of its own.
    Script { tool: String, calls: Vec<Arguments>, nested: Option<Arguments>, steps: usize },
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
    let mut app = WebApp::start(&providers, &setup.patch, setup.overlay)?;

    let (mut gate, mut store) = (None, None);
    for line in lines {
        let mut answer = Value::Null;
        match serde_json::from_str(&line?)? {
            Order::Locate => {
                answer = json!({ "url": app.url, "profile": app.home.profile(), "ledger": app.home.ledger() });
            }
            Order::Restart => app = app.restart()?,
            Order::StartStore => answer = store.insert(Valkey::start(&[])?).url().into(),
            Order::StopStore => drop(store.take()),
            Order::Publish { path, body } => providers.publish(&path, Page::Body(body.to_string())),
            Order::Script { tool, calls, nested, steps } => {
                let mut calls: Vec<_> = (0..)
                    .zip(calls.iter().chain(&nested))
                    .map(|(task, added)| {
                        added
                            .iter()
                            .fold(Call::delegate(&tool, task), |call, (name, value)| call.with(name, value.clone()))
                    })
                    .collect();
                let nested = calls.pop_if(|_| nested.is_some());
                let fan_out = FanOut { calls, steps }.script();
                providers.script(move |request| match &nested {
                    Some(call) if request.task == Some(0) && request.step == 0 => Reply::calls([call.clone()]),
                    _ => fan_out(request),
                });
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
