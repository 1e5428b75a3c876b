//! What the engine is told, and what it answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    failure::Failure,
    policy::{CheckedCall, Echo},
    quota::{LedgerQuery, RequestRow},
    report::StoredRun,
    route::{Id, RequestedRoute, Route, Selection},
    sharing::Exchange,
    text::Text,
    time::Instant,
};
pub use crate::{prompt::Prompt, quota::Usage};

/// The least time between two reports of one stream's progress.
pub const PULSE: Duration = Duration::from_millis(500);

/// A child's place in the tree of agents.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Identity {
    /// Its session's id.
    pub id: Id,
    /// What its parent calls it.
    pub label: String,
    /// The session of the main agent at the root of the tree.
    pub session: Id,
    /// The agent that started it.
    pub parent: Id,
}

/// A child that is about to be started.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Delegation {
    /// Who it will be.
    pub child: Identity,
    /// What the host was told of its route.
    pub requested: RequestedRoute,
    /// Whether it inherits its parent's conversation.
    pub fork: bool,
    /// Whether its back end takes a route.
    pub takes_route: bool,
    /// The call of the allowlisted tool that starts it.
    pub call: Option<CheckedCall>,
}

/// A child that was not seen to start: it has been woken, or was running before the plugin loaded.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Arrival {
    /// Who it is.
    pub child: Identity,
    /// What [`Effect::Remember`] stored for it.
    pub memo: Option<String>,
    /// Where the host has it.
    pub selection: Option<Selection>,
    /// The output cap of its last request.
    pub max_tokens: Option<u64>,
}

/// What becomes of a child.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Dispatch {
    /// It is none of the engine's business.
    Ignore,
    /// It runs, and the engine is to be told of its requests.
    Start {
        /// Where; none leaves that to its caller and the host.
        selection: Option<Selection>,
        /// The output cap of its first request, if its policy sets one.
        max_tokens: Option<u64>,
        /// Tools that it must not be shown.
        hidden_tools: Vec<String>,
        /// For a policy's child, what its caller is told of where it starts.
        echo: Option<crate::policy::Echo>,
    },
    /// It does not run.
    Refuse {
        /// Why, for its parent.
        message: String,
    },
}

/// What the host knows of a route.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ModelFacts {
    /// The route.
    pub route: Route,
    /// Why the host cannot serve it.
    pub error: Option<String>,
    /// The efforts that it offers.
    pub efforts: Vec<Id>,
    /// Its context window in tokens.
    pub context_window: Option<u64>,
    /// The longest answer that it gives, in tokens.
    pub max_tokens: Option<u64>,
    /// Whether it reads images.
    pub images: Option<bool>,
}

/// A model request that a child is about to make.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ModelCall {
    /// The child.
    pub child: Id,
    /// Where the host would send it.
    pub selection: Selection,
    /// Set for a call that is not a step, such as compaction.
    pub purpose: Option<String>,
    /// Its size.
    pub prompt: Prompt,
    /// Whether the host compacts the history, or refuses, on a switch to a route that it barely fits.
    pub compacts_on_switch: bool,
}

/// Names a request from its first wait to its last attempt. Lower tickets are served first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Ticket(pub u64);

/// How an attempt ended.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// With a whole answer.
    Answered,
    /// With no error, but with neither text nor a tool call.
    Empty,
    /// By its caller's wish, sent or not. This teaches nothing.
    Cancelled,
    /// With an error. An [`Order`] follows, unless the call had a purpose.
    Failed(Failure),
}

/// The end of an attempt.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Settlement {
    /// How it ended.
    pub outcome: Outcome,
    /// What the provider reported, if it got that far.
    pub usage: Option<Usage>,
    /// UTF-8 bytes of what was streamed, for an estimate where there is no usage.
    pub streamed: u64,
}

impl Settlement {
    /// The end of a request that its caller gave up before anything came back.
    pub const CANCELLED: Self = Self { outcome: Outcome::Cancelled, usage: None, streamed: 0 };
}

/// What a request is to do next.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Order {
    /// Go to the provider.
    Send {
        /// Whether a cut or a hedge may follow.
        watched: bool,
    },
    /// Send the call again beside the first. The stream that first makes progress is kept, and the others are closed.
    Hedge {
        /// Names the new stream, until its first progress or its end.
        ticket: Ticket,
    },
    /// Stop reading, and settle with this failure.
    Cut {
        /// What to settle with.
        failure: Failure,
        /// If there is one, the connection stays open under this ticket, until its first progress or its end.
        scout: Option<Ticket>,
    },
    /// Close a scout's connection. No settlement is owed.
    Close,
    /// Repeat the step on the same route. A slot is held for it.
    Retry,
    /// Repeat the step on another route. A slot is held for it.
    Switch {
        /// Where.
        selection: Selection,
        /// A line for the child, on hosts that need a message to go on.
        notice: String,
    },
    /// Leave the failure to the host's own retry.
    Defer,
    /// End the step with an error.
    Fail {
        /// The error, for a request that was never sent.
        failure: Failure,
    },
}

/// What follows when a child's turn ends with an error.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Aftermath {
    /// The child goes on elsewhere.
    Resume {
        /// Where.
        selection: Selection,
        /// A line that wakes it.
        notice: String,
    },
    /// The child has failed.
    Report {
        /// Why, for its parent.
        message: String,
        /// The same in a few words.
        summary: String,
    },
}

/// How a routed child's run ended.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RunReport {
    /// The policy, and the route that last answered.
    pub selection: Echo,
    /// Why it did not finish.
    pub failure: Option<String>,
}

/// Something for the driver to do.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Effect {
    /// Pass an order to a request.
    Order {
        /// The request.
        ticket: Ticket,
        /// The order.
        order: Order,
    },
    /// Let a held delegation try again, or refuse it.
    Release {
        /// The child that is waiting to start.
        child: Id,
        /// What becomes of it.
        dispatch: Dispatch,
    },
    /// Fetch a provider's usage as [`Engine::usage_request`](crate::Engine::usage_request) says, and report the answers.
    #[serde(rename_all = "camelCase")]
    ReadUsage {
        /// The provider.
        provider: Id,
        /// How long a delegation is to wait for it.
        wait_ms: u64,
    },
    /// Show the user a line.
    Log {
        /// English, and free of prompts, answers and credentials.
        line: String,
    },
    /// Tell the user of trouble with the host, in a main agent's session.
    Alert {
        /// What the agent reads.
        message: String,
        /// What the user sees of it.
        summary: Text,
    },
    /// Put a notice before an agent, for its next step.
    Notify {
        /// The agent.
        agent: Id,
        /// What it is told.
        message: String,
        /// The same in a few words.
        summary: String,
    },
    /// Add a row to the ledger.
    Record {
        /// The row.
        row: Box<RequestRow>,
    },
    /// Store a child's run, in place of what was stored of it.
    Run {
        /// The run.
        run: StoredRun,
    },
    /// Store what a child is, for when it is woken.
    Remember {
        /// The child.
        child: Id,
        /// What to hand back in its [`Arrival`].
        memo: String,
    },
    /// Make an exchange with the store, and give its reply to [`Engine::exchanged`](crate::Engine::exchanged).
    Exchange {
        /// The exchange.
        exchange: Box<Exchange>,
    },
    /// Read the ledger, and give the answer to [`Engine::absorb_ledger`](crate::Engine::absorb_ledger).
    ReadLedger {
        /// What to read.
        query: LedgerQuery,
    },
}

/// All that has come of the events so far.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Outbox {
    /// What to do, in order.
    pub effects: Vec<Effect>,
    /// When to call [`Engine::tick`](crate::Engine::tick).
    pub wake_at: Option<Instant>,
}
