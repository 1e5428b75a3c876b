//! The troubles that a fan-out is timed under, and the three set-ups that are compared.

use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};
use yardmaster_testkit::{Call, Fault, Provider};

pub(super) const PROVIDERS: [&str; 3] = ["pa", "pb", "pc"];
pub(super) const CHILDREN: u32 = 24;
pub(super) const STEPS: usize = 4;

/// How the three providers behave. A healthy one answers in 1 s, with its first token after 0.3 s.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Scenario {
    Healthy,
    Outage,
    Flaky,
    Capped,
    Slow,
    Tail,
    Stalled,
    Blackout,
}

impl Scenario {
    /// Its name and what goes wrong in it.
    pub(super) fn label(self) -> (&'static str, &'static str) {
        match self {
            Self::Healthy => ("healthy", "nothing fails"),
            Self::Outage => ("outage", "one provider answers 503"),
            Self::Flaky => ("flaky", "one cuts half of its streams"),
            Self::Capped => ("capped", "plans allow 2, 4 and 10 at once"),
            Self::Slow => ("slow", "one is six times slower"),
            Self::Tail => ("tail", "1 request in 20 waits 20 s"),
            Self::Stalled => ("stalled", "one accepts and never answers"),
            Self::Blackout => ("blackout", "all answer 429 for 20 s"),
        }
    }

    pub(super) fn providers(self) -> [Provider; 3] {
        let healthy = || Provider::default().timed(300, 700);
        let one = |troubled| [troubled, healthy(), healthy()];
        let all = |troubled: Provider| PROVIDERS.map(|_| troubled.clone());
        match self {
            Self::Healthy => all(healthy()),
            Self::Outage => one(healthy().failing(Fault::status(503, "Service unavailable"))),
            Self::Flaky => one(Provider { fault_chance: 0.5, ..healthy().failing(Fault::Cut) }),
            Self::Capped => [2, 4, 10].map(|requests| healthy().capacity(requests)),
            Self::Slow => one(healthy().timed(1800, 4200)),
            Self::Tail => all(Provider { tail: Some((20, Duration::from_secs(20))), ..healthy() }),
            Self::Stalled => one(healthy().failing(Fault::Stall)),
            Self::Blackout => all(healthy().failing(Fault::status(429, "Rate limit reached"))),
        }
    }

    /// How long after the delegation the faults end, if they do.
    pub(super) fn recovery(self) -> Option<Duration> {
        (self == Self::Blackout).then_some(Duration::from_secs(20))
    }
}

/// Who decides where a child runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Router {
    /// No plugin. The main agent takes turns over three `subagent` tools, each fixed to one provider.
    Host,
    RoundRobin,
    Adaptive,
}

impl Router {
    pub(super) const ALL: [Self; 3] = [Self::Host, Self::RoundRobin, Self::Adaptive];

    /// Its name; with the plugin, the pool's `strategy`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Host => "host alone",
            Self::RoundRobin => "round-robin",
            Self::Adaptive => "adaptive",
        }
    }

    /// The profile's patch. The host's cap on subagents is raised, since alone it would refuse those beyond it.
    pub(super) fn patch(self) -> Value {
        let route = |provider| json!({ "provider": provider, "model": "m" });
        let tool = |provider| {
            let name = tool_for(provider);
            let config = json!({ "provider": "spawn", "toolName": name, "agentOptions": route(provider) });
            json!({ "id": name, "name": "@deepseek-ai/dsh-tool-subagent", "config": config })
        };
        let routing = if self == Self::Host {
            json!({ "insert": PROVIDERS.map(tool) })
        } else {
            json!({ "id": "subagent-default-model", "config": { "strategy": self.name(), "models": PROVIDERS.map(route) } })
        };
        json!([routing, { "id": "subagent", "config": { "maxActiveSubagents": CHILDREN } }])
    }

    /// The main agent's delegations.
    pub(super) fn calls(self) -> Vec<Call> {
        let tool = |provider| if self == Self::Host { tool_for(provider) } else { "subagent".into() };
        (0..CHILDREN)
            .zip(PROVIDERS.iter().cycle())
            .map(|(task, provider)| Call::delegate(&tool(provider), task))
            .collect()
    }
}

fn tool_for(provider: &str) -> String {
    format!("subagent_{provider}")
}
