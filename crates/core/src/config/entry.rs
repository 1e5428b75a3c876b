//! An entry of a pool, as the default pool and a policy both write it.

use std::time::Duration;

use super::{PathStep, reader::Node};
use crate::route::{Id, Route};

pub(super) const ENTRY_KEYS: [&str; 5] = ["provider", "model", "reasoningEffort", "weight", "standbyAfterMs"];
pub(super) const DEFAULT_WEIGHT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct EntryConfig {
    pub(crate) path: Vec<PathStep>,
    pub(crate) route: Route,
    pub(crate) effort: Option<Id>,
    pub(crate) weight: u32,
    pub(crate) standby_after: Option<Duration>,
}

/// An entry as it was written, which may leave its provider to its row.
pub(super) struct Draft {
    path: Vec<PathStep>,
    provider: Option<Id>,
    model: Id,
    effort: Option<Id>,
    weight: u32,
    standby_after: Option<Duration>,
}

impl Draft {
    pub(super) fn new(node: &Node<'_>, model: Id) -> Self {
        Self { path: node.path(), provider: None, model, effort: None, weight: DEFAULT_WEIGHT, standby_after: None }
    }

    /// Reads a model's id, or a map with some of these `keys`.
    pub(super) fn read(node: &Node<'_>, keys: &[&str]) -> Option<Self> {
        if !node.is_map() {
            return Some(Self::new(node, node.id()?));
        }
        let fields = node.fields(keys)?;
        let effort = fields.optional("reasoningEffort", Node::effort);
        let weight = fields.optional("weight", Node::count).unwrap_or(DEFAULT_WEIGHT);
        let standby_after = fields.optional("standbyAfterMs", |node| node.millis(0));
        let provider = fields.optional("provider", Node::id);
        Some(Self { provider, effort, weight, standby_after, ..Self::new(node, fields.required("model", Node::id)?) })
    }

    /// The entry, or its path if it has no provider. Models' ids may hold a slash, so `provider/model` is read as such
    /// only where neither the entry nor its row names a provider.
    pub(super) fn place(self, of_row: Option<&Id>) -> Result<EntryConfig, Vec<PathStep>> {
        let Self { path, provider, model, effort, weight, standby_after } = self;
        let route = match provider.or_else(|| of_row.cloned()) {
            Some(provider) => Some(Route { provider, model }),
            None => Route::parse(&model),
        };
        match route {
            Some(route) => Ok(EntryConfig { path, route, effort, weight, standby_after }),
            None => Err(path),
        }
    }
}
