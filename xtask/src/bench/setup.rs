//! The installations whose interfaces are timed, from no plugin to the largest configuration that it accepts.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Map, Value, json};
use yardmaster_testkit::{Call, Gate, Generation, Home, Provider, Providers, Reply, Template};

use super::script;
use crate::workspace::Workspace;

const LEDGER: &str = "yardmaster/ledger.sqlite";
/// Every set-up has the same catalog, so that the host's own share of the work is equal.
const PROVIDERS: usize = 10;
const MODELS_EACH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Setup {
    HostAlone,
    Unconfigured,
    /// A pool of three routes, and nothing else.
    Pool,
    /// Three routes, policies and budgets.
    Small,
    /// The same, with the ledger of a year.
    YearOld,
    /// Ten times as many.
    Tenfold,
    /// A thousand routes, policies and budgets.
    Large,
}

impl Setup {
    pub(super) const ALL: [Self; 7] =
        [Self::HostAlone, Self::Unconfigured, Self::Pool, Self::Small, Self::YearOld, Self::Tenfold, Self::Large];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::HostAlone => "host alone",
            Self::Unconfigured => "unconfigured",
            Self::Pool => "a pool of 3",
            Self::Small => "3 of each",
            Self::YearOld => "3, year's ledger",
            Self::Tenfold => "30 of each",
            Self::Large => "1,000 of each",
        }
    }

    /// The configured rows, as id and configuration. Each `edition` differs from the last in every row.
    pub(super) fn rows(self, edition: u32) -> Vec<(&'static str, Value)> {
        let size = match self {
            Self::HostAlone | Self::Unconfigured => return Vec::new(),
            Self::Pool | Self::Small | Self::YearOld => 3,
            Self::Tenfold => 30,
            Self::Large => PROVIDERS * MODELS_EACH,
        };
        let routes = || (0..size).map(|index| (format!("p{}", index % PROVIDERS), format!("m{}", index / PROVIDERS)));
        let models =
            routes().map(|(provider, model)| json!({ "provider": provider, "model": model, "weight": edition + 1 }));
        let budgets = routes().map(|(provider, model)| {
            json!({ "provider": provider, "model": model, "per": "month", "tokens": 10_u64.pow(12) + u64::from(edition) })
        });
        let policies: Map<_, _> = routes()
            .map(|(provider, model)| {
                let policy = json!({ "provider": provider, "model": model, "reasoningEfforts": ["default"] });
                (format!("{provider}-{model}"), policy)
            })
            .collect();
        let roots: Vec<_> = policies.keys().collect();
        let mut rows = vec![
            ("subagent-default-model", json!({ "strategy": "adaptive", "models": models.collect::<Value>() })),
            ("routed-subagent", json!({ "maxDepth": edition + 1, "rootModels": roots, "models": policies })),
            ("yardmaster", json!({ "budgets": budgets.collect::<Value>() })),
        ];
        if self == Self::Pool {
            rows.truncate(1);
        }
        rows
    }

    pub(super) fn install(self, workspace: &Workspace) -> Result<(Home, Stand)> {
        let names: Vec<_> = (0..PROVIDERS).map(|index| format!("p{index}")).collect();
        let provider =
            Provider { models: (0..MODELS_EACH).map(|index| format!("m{index}")).collect(), ..Provider::default() };
        let providers = Providers::start(names.iter().map(|name| (name.as_str(), provider.clone())))?;

        let template =
            if self == Self::HostAlone { Template::bare("headless")? } else { Template::packed("headless")? };
        let home = Home::new(&template, &providers, Generation::Installed)?;
        let patch = self.rows(0).into_iter().map(|(id, config)| json!({ "id": id, "config": config }));
        home.patch(&patch.collect::<Value>().to_string())?;
        if self == Self::YearOld {
            let (writer, _) = script::run(workspace, "year")?;
            workspace.sh.write_file(home.path().join(LEDGER), fs::read(writer.path().join(LEDGER))?)?;
            eprintln!("a year's ledger is {} MB", fs::metadata(home.path().join(LEDGER))?.len() / 1_000_000);
        }
        let main_agent = providers.hold(|request| request.task.is_none());
        Ok((home, Stand { main_agent, providers, tasks: 0 }))
    }
}

/// Providers that answer children at once, and keep the main agent waiting until it is told to delegate.
pub(super) struct Stand {
    main_agent: Gate,
    providers: Providers,
    tasks: u32,
}

impl Stand {
    /// Blocks until the main agent has asked its model something, and says when that was.
    pub(super) fn asked(&self) -> Result<Instant> {
        Ok(self.main_agent.wait(1)?[0].started)
    }

    /// The time from the main agent's tool call to its child's request. `call` is given a new task number.
    pub(super) fn delegate(&mut self, call: impl FnOnce(u32) -> Call) -> Result<Duration> {
        self.tasks += 1;
        let asking = self.main_agent.wait(1)?.swap_remove(0);
        self.providers.answer(&asking, Reply::calls([call(self.tasks)]));
        self.providers.wait("a child to finish", |requests| {
            let child = requests.iter().rfind(|request| request.task == Some(self.tasks) && request.finished())?;
            Some(child.started - requests[asking.id].ended?)
        })
    }

    /// Blocks until the providers have seen a killed host's connections close.
    pub(super) fn drain(&self) -> Result<()> {
        self.providers.wait("connections to close", |requests| requests.iter().all(|r| r.ended.is_some()).then_some(()))
    }
}
