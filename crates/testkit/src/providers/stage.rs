//! What the providers share: their behaviour, the script, the gates and the record.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::oneshot;

use super::{Fault, Lookup, Outcome, Page, Provider, Reply, Request};

type Script = Box<dyn Fn(&Request) -> Reply + Send>;
type Filter = Box<dyn Fn(&Request) -> bool + Send>;

pub(super) struct Stage {
    pub(super) providers: BTreeMap<String, Provider>,
    pub(super) script: Script,
    /// A gate keeps its index for good; an opened one is `None`.
    pub(super) gates: Vec<Option<Filter>>,
    pub(super) held: BTreeMap<usize, Held>,
    pub(super) requests: Vec<Request>,
    pub(super) pages: BTreeMap<String, Page>,
    pub(super) lookups: Vec<Lookup>,
    pub(super) luck: fastrand::Rng,
}

/// Dropping it lets the request go on to the script; sending a reply answers it.
pub(super) struct Held {
    pub(super) gate: usize,
    pub(super) release: oneshot::Sender<Reply>,
}

impl Default for Stage {
    fn default() -> Self {
        Self {
            providers: BTreeMap::new(),
            script: Box::new(|request| Reply::work(request, 1)),
            gates: Vec::new(),
            held: BTreeMap::new(),
            requests: Vec::new(),
            pages: BTreeMap::new(),
            lookups: Vec::new(),
            luck: fastrand::Rng::with_seed(1),
        }
    }
}

impl Stage {
    /// Records a new request, and refuses it, holds it or lets it through. Returns its id.
    pub(super) fn admit(&mut self, mut request: Request, release: oneshot::Sender<Reply>) -> usize {
        let id = self.requests.len();
        request.id = id;
        let in_flight = self.sent_to(&request.provider).filter(|other| other.ended.is_none()).count();
        let gate = self.gates.iter().rposition(|gate| gate.as_ref().is_some_and(|holds| holds(&request)));
        if self.providers[&request.provider].capacity.is_some_and(|capacity| in_flight >= capacity) {
            _ = release.send(Reply::fault(Fault::status(429, "Too many concurrent requests")));
        } else if let Some(gate) = gate {
            request.outcome = Outcome::Held;
            self.held.insert(id, Held { gate, release });
        }
        self.requests.push(request);
        id
    }

    /// The reply, with its provider's present delays and fault added, and how long it streams.
    pub(super) fn plan(&mut self, id: usize, given: Option<Reply>) -> (Reply, Duration) {
        let request = &self.requests[id];
        let provider = &self.providers[&request.provider];
        let mut reply = given.unwrap_or_else(|| (self.script)(request));
        let nth = self.sent_to(&request.provider).filter(|other| other.id <= id).count();
        let tail = provider.tail.filter(|(every, _)| nth % every == 0).map(|(_, wait)| wait);
        reply.delay += provider.first_token + tail.unwrap_or_default();
        if reply.fault.is_none() && self.luck.f64() < provider.fault_chance {
            reply.fault.clone_from(&provider.fault);
        }
        (reply, provider.stream)
    }

    /// Stops holding a request, if it still is held.
    pub(super) fn let_go(&mut self, id: usize) -> Option<oneshot::Sender<Reply>> {
        let held = self.held.remove(&id)?;
        self.requests[id].outcome = Outcome::Open;
        Some(held.release)
    }

    fn sent_to(&self, provider: &str) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(move |request| request.provider == provider)
    }
}
