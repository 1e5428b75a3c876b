//! Several running hosts that share a store. Their main agents are held, and children are started through the probe.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use yardmaster_testkit::{Gate, Generation, Home, Host, Providers, Template, Valkey, prompt};

use crate::record::Record;
use crate::words::{eventually, limits};
use crate::world::{MAIN_TASK, Scene, hold_main, home_on};

/// Where the hosts share.
pub(crate) enum Backend {
    /// They have one home.
    Sqlite,
    /// Each has a home of its own, as on different machines.
    Valkey(Valkey),
}

pub(crate) struct Fleet {
    hosts: Vec<Arc<Host>>,
    _mains: Gate,
    pub(crate) providers: Providers,
    pub(crate) backend: Backend,
    homes: Vec<Home>,
}

/// A child that has been asked for. Its result is none if its host has died.
pub(crate) type Running = JoinHandle<Option<Value>>;

impl Backend {
    /// A server that keeps its data through a restart, as the manual advises.
    pub(crate) fn valkey() -> Self {
        Self::Valkey(Valkey::start(&["--appendonly", "yes"]).unwrap())
    }

    /// Row `yardmaster`, with this store and the keys in `config`.
    pub(crate) fn limits(&self, config: &str) -> String {
        match self {
            Self::Sqlite => limits(config),
            Self::Valkey(valkey) => limits(&format!("store: {{ url: '{}' }}, {config}", valkey.url())),
        }
    }
}

impl Fleet {
    pub(crate) fn start(hosts: usize, patch: &str, backend: Backend) -> Self {
        let (template, generation) = (Template::packed("headless").unwrap(), Generation::Installed);
        let Scene { providers, home } = Scene::new(&template, generation, &[]);
        let more = if matches!(backend, Backend::Sqlite) { 0 } else { hosts - 1 };
        let homes = (0..more).map(|_| home_on(&template, &providers, generation)).chain([home]).collect();
        let mut fleet = Self { hosts: Vec::new(), _mains: hold_main(&providers), providers, backend, homes };
        fleet.patch(patch);
        fleet.hosts = (0..hosts).map(|host| fleet.boot(host)).collect();
        fleet
    }

    pub(crate) fn host(&self, host: usize) -> &Host {
        &self.hosts[host]
    }

    /// Starts another host in place of one that has ended.
    pub(crate) fn replace(&mut self, host: usize) {
        self.hosts[host] = self.boot(host);
    }

    /// Edits every home's patch, without waiting for the hosts to reload it.
    pub(crate) fn patch(&self, patch: &str) {
        self.homes.iter().for_each(|home| home.patch(patch).unwrap());
    }

    pub(crate) fn ask(&self, host: usize, operation: &str, arguments: &Value) -> Value {
        self.hosts[host].ask(operation, arguments).unwrap()
    }

    pub(crate) fn delegate(&self, host: usize, task: u32) -> Running {
        let (host, child) = (self.hosts[host].clone(), json!({ "prompt": prompt(task), "label": "task" }));
        thread::spawn(move || match host.ask("delegate", &child) {
            Ok(result) => Some(result),
            Err(error) if format!("{error:#}").contains("the host exited") => None,
            Err(error) => Some(json!({ "stopReason": format!("{error:#}") })),
        })
    }

    /// Runs one child to its end, and returns the provider of each of its requests.
    pub(crate) fn run(&self, host: usize, task: u32) -> Vec<String> {
        completes(self.delegate(host, task));
        self.record().task(task).iter().map(|request| request.provider.clone()).collect()
    }

    /// What `/routes` answers on a host.
    pub(crate) fn routes(&self, host: usize) -> String {
        self.ask(host, "command", &json!("/routes"))["text"].as_str().unwrap().into()
    }

    /// Waits until `/routes` shows `text` on a host.
    pub(crate) fn shows(&self, host: usize, text: &str) {
        eventually(text, || self.routes(host).contains(text));
    }

    /// How much of the first budget a host knows to be used, unless it cannot tell.
    pub(crate) fn used(&self, host: usize) -> Option<u64> {
        let routes = self.routes(host);
        let line = routes.lines().find(|line| line.contains(" used"))?;
        line.rsplit_once(" of ")?.0.rsplit_once(' ')?.1.replace(',', "").parse().ok()
    }

    /// Runs a statement on a host's ledger, once that host has written all that it holds.
    pub(crate) fn booked(&self, host: usize, statement: &str) -> Value {
        self.ask(host, "command", &json!("/routes usage"));
        self.sql(host, statement)
    }

    /// Makes the store answer nothing, or lets it go on.
    pub(crate) fn block(&self, blocked: bool) {
        match &self.backend {
            Backend::Sqlite => _ = self.sql(0, if blocked { "BEGIN IMMEDIATE" } else { "COMMIT" }),
            Backend::Valkey(valkey) => valkey.freeze(blocked).unwrap(),
        }
    }

    /// Makes the store lose all that it has.
    pub(crate) fn empty(&self) {
        match &self.backend {
            Backend::Sqlite => ["entries", "hosts"].iter().for_each(|it| _ = self.sql(0, &format!("DELETE FROM {it}"))),
            Backend::Valkey(valkey) => _ = valkey.command("FLUSHALL").unwrap(),
        }
    }

    /// The children's requests so far.
    pub(crate) fn record(&self) -> Record {
        Record::of_children(&self.providers.requests())
    }

    fn home(&self, host: usize) -> &Home {
        &self.homes[host % self.homes.len()]
    }

    fn sql(&self, host: usize, statement: &str) -> Value {
        self.ask(host, "sql", &json!({ "path": self.home(host).ledger(), "statement": statement }))
    }

    fn boot(&self, host: usize) -> Arc<Host> {
        let earlier = self.providers.requests().len();
        let host = self.home(host).run(MAIN_TASK).unwrap();
        let is_up = |requests: &[yardmaster_testkit::Request]| requests[earlier..].iter().any(|it| it.task.is_none());
        self.providers.wait("a main agent's request", |requests| is_up(requests).then_some(())).unwrap();
        // In a long run another host's main agent times out and asks again, so a request alone proves nothing.
        eventually("its main agent exists", || host.ask("session", &Value::Null).is_ok());
        Arc::new(host)
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        for (index, host) in self.hosts.iter().enumerate() {
            _ = host.kill();
            if thread::panicking() {
                eprintln!("--- standard error of host {index}\n{}", host.stderr());
            }
        }
    }
}

#[track_caller]
pub(crate) fn completes(child: Running) {
    let result = child.join().unwrap().expect("a host that is alive");
    assert_eq!(result["stopReason"], "completed", "{result}");
}
