//! Scripted model providers behind one HTTP server on loopback.

mod behaviour;
mod lookup;
mod request;
mod script;
mod serve;
mod stage;
mod wire;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use axum::serve::ListenerExt;
use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};

pub use self::behaviour::{Fault, Provider};
pub use self::lookup::{Lookup, Page};
pub use self::request::{Message, Outcome, Request, Role, Tool};
pub use self::script::{Call, FanOut, Reply, Usage, prompt};
use self::stage::Stage;
use crate::watched::Watched;

/// The main agent's provider. It is always there.
pub const ROOT: &str = "root";
/// The provider behind the host's own adapter, with the models `deepseek-flash` and
/// `deepseek-v4-pro`. It is always there; every other provider goes through the pi-ai adapter.
pub const DEEPSEEK: &str = "deepseek-official";
/// The credential that hosts send to every provider.
pub const API_KEY: &str = "sk-scripted0123456789abcdefghijklmn";

/// The running providers. Dropping them closes every connection.
pub struct Providers {
    stage: Arc<Watched<Stage>>,
    address: SocketAddr,
    _runtime: Runtime,
}

impl Providers {
    /// Starts the given providers, with [`ROOT`] and [`DEEPSEEK`], on a free port.
    pub fn start<'a>(providers: impl IntoIterator<Item = (&'a str, Provider)>) -> Result<Self> {
        let stage = Arc::<Watched<Stage>>::default();
        let standing = [ROOT, DEEPSEEK].map(|name| (name, Provider::default()));
        let providers = standing.into_iter().chain(providers).map(|(name, provider)| (name.into(), provider));
        stage.update(|stage| stage.providers.extend(providers));

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let _entered = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = socket.local_addr()?;
        let listener = socket.listen(1024)?.tap_io(|connection| _ = connection.set_nodelay(true));
        runtime.spawn(axum::serve(listener, serve::router(stage.clone())).into_future());
        Ok(Self { stage, address, _runtime: runtime })
    }

    /// Sets what the models say from now on. Until then every agent finishes in one answer.
    pub fn script(&self, script: impl Fn(&Request) -> Reply + Send + 'static) {
        self.stage.update(|stage| stage.script = Box::new(script));
    }

    /// Seeds the draws for [`Provider::fault_chance`].
    pub fn seed(&self, seed: u64) {
        self.stage.update(|stage| stage.luck.seed(seed));
    }

    /// Changes one provider, for new requests and for those that are held.
    pub fn change(&self, name: &str, change: impl FnOnce(&mut Provider)) {
        self.stage.update(|stage| change(stage.providers.get_mut(name).expect("a provider that was started")));
    }

    /// Holds every new request that `holds` picks, before any response, until it is released or the
    /// gate is dropped. Of two gates the later one gets the request.
    pub fn hold(&self, holds: impl Fn(&Request) -> bool + Send + 'static) -> Gate {
        let index = self.stage.update(|stage| {
            stage.gates.push(Some(Box::new(holds)));
            stage.gates.len() - 1
        });
        Gate { stage: self.stage.clone(), index }
    }

    /// Lets a held request go on to the script.
    pub fn release(&self, request: &Request) {
        self.stage.update(|stage| stage.let_go(request.id));
    }

    /// Answers a held request in place of the script.
    pub fn answer(&self, request: &Request, reply: Reply) {
        if let Some(release) = self.stage.update(|stage| stage.let_go(request.id)) {
            _ = release.send(reply);
        }
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.stage.read().requests.clone()
    }

    /// Blocks until `find` finds something in the record. `what` names it in the error.
    pub fn wait<T>(&self, what: &str, mut find: impl FnMut(&[Request]) -> Option<T>) -> Result<T> {
        self.stage.wait(what, |stage| find(&stage.requests))
    }

    /// Where they listen.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn catalog(&self) -> BTreeMap<String, Provider> {
        self.stage.read().providers.clone()
    }

    pub(crate) fn url(&self, provider: &str) -> String {
        format!("http://{}/{provider}/v1", self.address)
    }
}

/// Holds requests back; see [`Providers::hold`].
#[must_use = "dropping a gate opens it"]
pub struct Gate {
    stage: Arc<Watched<Stage>>,
    index: usize,
}

impl Gate {
    /// Blocks until at least `count` requests are held here, and returns them all.
    pub fn wait(&self, count: usize) -> Result<Vec<Request>> {
        self.stage.wait(&format!("{count} held request(s)"), |stage| {
            let held: Vec<_> = self.held(stage).map(|id| stage.requests[id].clone()).collect();
            (held.len() >= count).then_some(held)
        })
    }

    fn held(&self, stage: &Stage) -> impl Iterator<Item = usize> {
        stage.held.iter().filter(|(_, held)| held.gate == self.index).map(|(id, _)| *id)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.stage.update(|stage| {
            stage.gates[self.index] = None;
            for id in self.held(stage).collect::<Vec<_>>() {
                stage.let_go(id);
            }
        });
    }
}
