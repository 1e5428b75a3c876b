//! What the engine is told, and what it answers.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    failure::Failure,
    policy::CheckedCall,
    route::{Id, Route, Selection},
    spend::{RequestRow, SharedRest},
    time::Instant,
};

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
    /// Whether its caller named a provider, a model or an effort.
    pub named: bool,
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
    /// Whether the allowlisted tool started it, which is known even if the memo is lost.
    pub routed: bool,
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
        /// The output cap of every request.
        max_tokens: Option<u64>,
        /// Tools that it must not be shown.
        hidden_tools: Vec<String>,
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
    /// Whether it reads images.
    pub images: Option<bool>,
}

/// The measure of a prompt. Its text never reaches the engine.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
pub struct Prompt {
    /// UTF-8 bytes of text in its messages and tools.
    pub bytes: u64,
    /// Whether it holds an image.
    pub images: bool,
}

/// A model request that a child is about to make.
#[derive(Clone, Debug, Deserialize, TS)]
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
}

/// Names a request from its first wait to its last attempt. Lower tickets are served first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Ticket(pub u64);

/// The tokens that a provider reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// Prompt tokens that were not read from or written to a cache.
    pub input_tokens: u64,
    /// Tokens of the answer, reasoning included.
    pub output_tokens: u64,
    /// Prompt tokens read from a cache.
    pub cache_read_tokens: u64,
    /// Prompt tokens written to a cache.
    pub cache_write_tokens: u64,
}

impl Usage {
    pub(crate) fn prompt(self) -> u64 {
        self.input_tokens + self.cache_read_tokens + self.cache_write_tokens
    }

    pub(crate) fn total(self) -> u64 {
        self.prompt() + self.output_tokens
    }
}

/// How an attempt ended.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// With a whole answer.
    Answered,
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
    /// The length of what was streamed, for an estimate where there is no usage.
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
        /// After so long without progress, tell [`Engine::silent`](crate::Engine::silent).
        /// If there is none, no [`Order::Cut`] will follow.
        silence_ms: Option<u64>,
    },
    /// Close the connection, and settle with this failure.
    Cut {
        /// What to settle with.
        failure: Failure,
    },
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
    /// Show the user a line.
    Log {
        /// English, and free of prompts, answers and credentials.
        line: String,
    },
    /// Add a row to the ledger.
    Record {
        /// The row.
        row: Box<RequestRow>,
        /// Whether other processes need it at once, for a budget.
        urgent: bool,
    },
    /// Store what a child is, for when it is woken.
    Remember {
        /// The child.
        child: Id,
        /// What to hand back in its [`Arrival`].
        memo: String,
    },
    /// Tell other processes that a plan is spent.
    Share {
        /// The rest.
        rest: SharedRest,
    },
    /// Tell other processes that a route is back.
    Unshare {
        /// The route.
        route: Route,
    },
    /// Read the ledger again, since the engine now needs more of it.
    Reread,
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
