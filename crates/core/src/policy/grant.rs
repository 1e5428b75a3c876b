//! What a policy's child was started with. It is stored, so its fields are a format that later releases must read.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    config::{EntryConfig, PoolConfig, Strategy},
    route::{Id, Selection},
    time::millis,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    pub(crate) policy: Id,
    /// The allowlist that gives it the right to delegate; none once that has been revoked.
    pub(crate) revision: Option<Id>,
    /// The policy's routes that the host would serve at the call's effort, in order.
    pub(super) selections: Vec<GrantedEntry>,
    /// Absent for a route with fallbacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) strategy: Option<Strategy>,
    pub(crate) max_tokens: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GrantedEntry {
    #[serde(flatten)]
    selection: Selection,
    /// Absent for 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    standby_after_ms: Option<u64>,
}

impl GrantedEntry {
    pub(super) fn new(selection: Selection, entry: &EntryConfig) -> Self {
        let weight = Some(entry.weight).filter(|weight| *weight != 1);
        Self { selection, weight, standby_after_ms: entry.standby_after.map(millis) }
    }
}

impl Grant {
    /// The child's pool, in the form of the default pool. Children whose pools are equal take turns in one rotation.
    pub(crate) fn pool(&self) -> PoolConfig {
        let entry = |granted: &GrantedEntry| EntryConfig {
            path: Vec::new(),
            route: granted.selection.route(),
            effort: granted.selection.reasoning_effort.clone(),
            weight: granted.weight.unwrap_or(1),
            standby_after: granted.standby_after_ms.map(Duration::from_millis),
        };
        PoolConfig {
            entries: self.selections.iter().map(entry).collect(),
            effort: None,
            strategy: self.strategy.unwrap_or(Strategy::Fallback),
            failover: true,
            failover_on: Vec::new(),
            forks: true,
        }
    }
}
