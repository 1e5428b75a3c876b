//! The one operation of a store: write this host's part, then read the others', atomically.
//!
//! A store keeps a *lease* for each host, and *entries* grouped in topics. An entry is a counter or a piece of text.
//! It understands none of them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{config::Server, route::Id, time::Instant};

/// A request to the store.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    /// Where the store is. None is the file under the DSH home.
    pub server: Option<Server>,
    /// Who asks. No two engines have the same.
    pub host: Id,
    /// The last of this host's updates that the store acknowledged, or 0.
    pub acknowledged: u64,
    /// What to write.
    pub update: Option<Update>,
    /// What to read, beside the leases.
    pub cursors: Vec<Cursor>,
    /// How long a lease lasts after it was written.
    pub lease_ms: u64,
    /// Whether the host is to be told of other hosts' changes, until its next exchange.
    pub watch: bool,
}

/// What a host writes. Sending it twice, or late, changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    /// It is ignored unless this is above the number of the host's last update.
    pub number: u64,
    /// The host's lease. None gives it up.
    pub lease: Option<String>,
    /// Whether it answers [`Reply::Forgotten`], and so is to be taken whatever the store has lost.
    pub restores: bool,
    /// The least that counters are, before `adds`.
    pub floors: Vec<Entry<f64>>,
    /// All that was added to counters since the acknowledged update. The store leaves out what it has of that.
    pub adds: Vec<Entry<f64>>,
    /// Text to replace.
    pub puts: Vec<Entry<String>>,
    /// How long the store remembers this update's number.
    pub keep_ms: u64,
}

/// A value for an entry.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Entry<Value> {
    /// Its group.
    pub topic: Id,
    /// Its name in the group.
    pub key: String,
    /// The amount or the text.
    pub value: Value,
    /// How long from now it is kept, at least.
    pub keep_ms: u64,
}

/// Asks for the entries of a topic that have changed.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Cursor {
    /// The topic.
    pub topic: Id,
    /// The version that the host has read, or 0.
    pub since: u64,
}

/// The store's answer.
#[derive(Clone, Debug, PartialEq, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Reply {
    /// The update is in.
    Done {
        /// The store's clock.
        now: Instant,
        /// Grows with each change, also across a restart of the store.
        version: u64,
        /// Each other host that has a lease, and that lease.
        leases: Vec<(Id, String)>,
        /// The topic, key and value of each entry that was asked for.
        entries: Vec<(Id, String, String)>,
    },
    /// The store has lost an update that it acknowledged. Nothing was written.
    Forgotten,
    /// The update may or may not be in.
    Failed {
        /// The system's or the server's word for it, such as `ECONNREFUSED` or `WRONGPASS`.
        code: String,
        /// Its message, without the password.
        message: String,
    },
}
