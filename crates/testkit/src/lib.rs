//! Runs the real host against scripted model providers on loopback.
//!
//! [`Providers`] plays every model and records each request. A [`Home`] is a scratch DSH home that
//! points at them, and a [`Host`] is one process running in it. Every call blocks, and every wait
//! ends on an event.
//!
//! ```no_run
//! use yardmaster_testkit::{Generation, FanOut, Home, Provider, Providers, Template};
//!
//! let providers = Providers::start([("pa", Provider::default()), ("pb", Provider::default())])?;
//! providers.script(FanOut::new(10, 4).script());
//! let home = Home::new(&Template::packed("headless")?, &providers, Generation::Installed)?;
//! home.patch("[{id: subagent-default-model, config: {provider: pa, model: m}}]")?;
//! assert!(home.run("Delegate.")?.wait()?.success());
//! assert!(providers.requests().iter().any(|request| request.provider == "pa"));
//! # anyhow::Ok(())
//! ```

mod cache;
mod host;
mod llama;
mod providers;
mod valkey;
mod watched;

pub use host::{
    Generation, HOST_VARIABLE, Home, Host, Template, Toolchain, WebApp, install_host, install_npm_host, tarball,
};
pub use llama::Llama;
pub use providers::{
    API_KEY, Call, DEEPSEEK, FanOut, Fault, Gate, Lookup, Message, Outcome, Page, Provider, Providers, ROOT, Reply,
    Request, Role, Tool, Usage, prompt,
};
pub use valkey::Valkey;
