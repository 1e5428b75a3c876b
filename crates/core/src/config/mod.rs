//! The three rows of configuration, parsed once into types that cannot be invalid.

mod budget;
mod duration;
mod entry;
mod form;
mod limits;
mod peak;
mod pool;
mod prices;
mod problem;
mod reader;
mod routed;
mod rows;
pub(crate) mod stakes;
mod store;

use std::{cell::RefCell, fmt};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub(crate) use self::budget::UsageSource;
pub(crate) use self::{
    budget::{Budget, Per, Plan, Unit},
    entry::EntryConfig,
    form::{defaults, strategies},
    limits::Limits,
    pool::{PoolConfig, Strategy},
    problem::refusal,
    reader::{nearest, plain},
    routed::{Allowlist, Policy, effort_of},
    rows::Rows,
};
pub use self::{
    form::{Spelling, spellings},
    problem::{PathStep, Problem, RowProblem, Severity},
    store::Server,
};
pub(crate) use crate::prices::Price;
use crate::text::text;

/// The most routes, policies or budgets in a row.
const MAX_ITEMS: usize = 1000;
pub(crate) const MAX_ID_CHARS: usize = 128;
const MAX_ROW_MEGABYTES: usize = 4;

/// A row of the profile's `cordis.patch.yml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub enum Row {
    /// The default pool.
    #[serde(rename = "subagent-default-model")]
    Pool,
    /// The allowlisted tool.
    #[serde(rename = "routed-subagent")]
    Routed,
    /// Limits and spend.
    #[serde(rename = "yardmaster")]
    Limits,
}

impl Row {
    pub(crate) const ALL: [Self; 3] = [Self::Pool, Self::Routed, Self::Limits];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Pool => "subagent-default-model",
            Self::Routed => "routed-subagent",
            Self::Limits => "yardmaster",
        }
    }

    /// Its `name`: the module of this package that it loads.
    pub(crate) fn module(self) -> &'static str {
        match self {
            Self::Pool => "dsh-yardmaster/pool",
            Self::Routed => "dsh-yardmaster/routed",
            Self::Limits => "dsh-yardmaster",
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

/// What was read from a row.
pub(crate) struct Reading<T> {
    /// None if the row is empty, incomplete or invalid.
    pub(crate) config: Option<T>,
    pub(crate) problems: Vec<Problem>,
    spellings: Vec<Spelling>,
}

impl<T> Reading<T> {
    fn of(json: &str, read: impl FnOnce(&reader::Node<'_>) -> Option<T>) -> Self {
        let refused =
            |message| Self { config: None, problems: vec![Problem::error([], message)], spellings: Vec::new() };
        if json.len() > MAX_ROW_MEGABYTES << 20 {
            return refused(text!(
                "is too large; keep it under {MAX_ROW_MEGABYTES} MiB",
                "过大；请保持在 {MAX_ROW_MEGABYTES} MiB 以内"
            ));
        }
        let value = match serde_json::from_str::<Value>(json) {
            Ok(value) => value,
            Err(error) => return refused(text!("cannot be read: {error}", "无法读取：{error}")),
        };
        let notes = RefCell::default();
        let empty = value.is_null() || value.as_object().is_some_and(serde_json::Map::is_empty);
        let config = if empty { None } else { read(&reader::Node::root(&value, &notes)) };
        let reader::Notes { problems, spellings } = notes.into_inner();
        Self { config: config.filter(|_| !problems.iter().any(Problem::is_error)), problems, spellings }
    }
}

#[cfg(test)]
mod tests;
