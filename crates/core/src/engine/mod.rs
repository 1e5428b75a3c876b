//! The state machine that ties the mechanisms together.
//!
//! Each file adds the events of one subject to [`Engine`]. Every event that can free a slot or change a
//! route's health ends with [`Engine::flow`], which serves whoever was waiting for that.

mod admission;
mod attempt;
mod blame;
mod child;
mod command;
mod dispatch;
mod hold;
mod lateness;
mod ledger;
mod moves;
mod placement;
mod queue;
mod request;
mod session;
mod settings;
mod status;
mod waiting;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::{child::Child, request::Request, session::Session, settings::Settings};
pub use self::{
    child::RunReport,
    command::{Command, CommandReply, HostFacts},
};
use crate::{
    deadline::Peers,
    network::{Network, ProviderId},
    pool::Rotation,
    protocol::{Effect, Order, Outbox, Ticket},
    route::Id,
    spend::Spend,
    time::{Calendar, Instant},
    timers::Timers,
};

/// Decides for all three rows. See the [crate] documentation.
#[derive(Debug)]
pub struct Engine {
    now: Instant,
    rng: fastrand::Rng,
    settings: Settings,
    network: Network,
    spend: Spend,
    rotation: Rotation,
    /// First-token times of the adaptive pool, by effort.
    peers: FxHashMap<Option<Id>, Peers>,
    /// The moving mean length of an answer, in tokens.
    usual_answer: Option<f64>,

    sessions: FxHashMap<Id, Session>,
    children: FxHashMap<Id, Child>,
    requests: FxHashMap<Ticket, Request>,
    last_ticket: Ticket,
    /// Requests with no route to queue for.
    parked: BTreeSet<Ticket>,

    /// Providers that may have room for a waiting request.
    stirred: BTreeSet<ProviderId>,
    /// Whether the parked requests have news.
    parked_stirred: bool,
    timers: Timers<Timer>,
    /// When the user was last told of a long wait.
    wait_noticed: Instant,
    effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Timer {
    /// A gate may open by itself.
    Gate(ProviderId),
    /// What this means depends on the request's state.
    Request(Ticket),
    /// A session's held delegations are due another look.
    Held(Id),
}

impl Engine {
    /// An engine with every row disabled. The same `seed` and events give the same decisions.
    pub fn new(seed: u64) -> Self {
        Self {
            now: Instant::default(),
            rng: fastrand::Rng::with_seed(seed),
            settings: Settings::default(),
            network: Network::default(),
            spend: Spend::new(Calendar::new(0)),
            rotation: Rotation::default(),
            peers: FxHashMap::default(),
            usual_answer: None,
            sessions: FxHashMap::default(),
            children: FxHashMap::default(),
            requests: FxHashMap::default(),
            last_ticket: Ticket::default(),
            parked: BTreeSet::new(),
            stirred: BTreeSet::new(),
            parked_stirred: false,
            timers: Timers::default(),
            wait_noticed: Instant::default(),
            effects: Vec::new(),
        }
    }

    /// Sets the time of the events that follow. It never goes back.
    pub fn at(&mut self, now: Instant) -> &mut Self {
        self.now = self.now.max(now);
        self
    }

    /// Sets how many minutes local time is ahead of UTC.
    pub fn set_utc_offset(&mut self, minutes: i32) {
        self.spend.calendar = Calendar::new(minutes);
    }

    /// Acts on every deadline that has passed.
    pub fn tick(&mut self) {
        while let Some(timer) = self.timers.pop_due(self.now) {
            match timer {
                Timer::Gate(provider) => self.stir(provider),
                Timer::Request(ticket) => self.request_due(ticket),
                Timer::Held(session) => self.held_due(&session),
            }
            self.flow();
        }
    }

    /// Takes what is to be done.
    pub fn outbox(&mut self) -> Outbox {
        Outbox { effects: std::mem::take(&mut self.effects), wake_at: self.timers.next() }
    }

    fn next_ticket(&mut self) -> Ticket {
        self.last_ticket.0 += 1;
        self.last_ticket
    }

    fn order(&mut self, ticket: Ticket, order: Order) {
        self.effects.push(Effect::Order { ticket, order });
    }

    fn log(&mut self, line: String) {
        self.effects.push(Effect::Log { line });
    }
}
