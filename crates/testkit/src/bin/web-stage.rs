//! Lends the scripted providers and the web app to the browser tests, which are written in TypeScript.
//!
//! The one argument is a [`Setup`]. Each line of standard input is an [`Order`], and gets one line of
//! JSON in answer. Everything stops when the input closes.

use std::{env, io};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use yardmaster_testkit::{Call, FanOut, Fault, Provider, Providers, Request, WebApp};

#[derive(Deserialize)]
struct Setup {
    patch: String,
    overlay: Vec<Value>,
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
    /// Let every held request go.
    Release,
    /// Wait until so many children have finished, and tell where each gave its last answer.
    Finished { children: usize },
}

fn main() -> Result<()> {
    let setup: Setup = serde_json::from_str(&env::args().nth(1).context("usage: web-stage <setup as JSON>")?)?;
    let providers = Providers::start(["pa", "pb"].map(|name| (name, Provider::default().efforts(&["low", "high"]))))?;
    let app = WebApp::start(&providers, &setup.patch, setup.overlay)?;

    let mut gate = None;
    for line in io::stdin().lines() {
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
