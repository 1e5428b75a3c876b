//! The three rows of configuration, parsed once into types that cannot be invalid.

mod limits;
mod pool;
mod problem;
mod reader;
mod routed;

use std::{cell::RefCell, fmt};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub(crate) use self::{
    limits::{Budget, Limits, Price, ProviderLimits},
    pool::{PoolConfig, Strategy},
    problem::refusal,
    reader::nearest,
    routed::{Allowlist, Policy, effort_of},
};
pub use self::{
    limits::{Per, Unit},
    problem::{PathStep, Problem, RowProblem, Severity},
};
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

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What was read from a row.
pub(crate) struct Reading<T> {
    /// None if the row is empty, incomplete or invalid.
    pub(crate) config: Option<T>,
    pub(crate) problems: Vec<Problem>,
}

impl<T> Reading<T> {
    fn of(json: &str, read: impl FnOnce(&reader::Node<'_>) -> Option<T>) -> Self {
        let refused = |message| Self { config: None, problems: vec![Problem::error([], message)] };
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
        let problems = RefCell::default();
        let empty = value.is_null() || value.as_object().is_some_and(serde_json::Map::is_empty);
        let config = if empty { None } else { read(&reader::Node::root(&value, &problems)) };
        let problems: Vec<Problem> = problems.into_inner();
        Self { config: config.filter(|_| !problems.iter().any(Problem::is_error)), problems }
    }
}

/// The configuration of one row that is in force, and the problems of the one last offered.
#[derive(Debug)]
pub(crate) struct Setting<T> {
    pub(crate) config: Option<T>,
    problems: Vec<Problem>,
    /// Whether the row has been valid since it was enabled.
    sound: bool,
}

impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self { config: None, problems: Vec::new(), sound: false }
    }
}

impl<T> Setting<T> {
    /// Takes a valid reading, or keeps the last good configuration. No reading means that the row is disabled.
    pub(crate) fn update(&mut self, reading: Option<Reading<T>>) {
        match reading {
            None => *self = Self::default(),
            Some(Reading { problems, .. }) if problems.iter().any(Problem::is_error) => self.problems = problems,
            Some(Reading { config, problems }) => *self = Self { config, problems, sound: true },
        }
    }

    /// Whether what was last offered is what is in force.
    pub(crate) fn is_valid(&self) -> bool {
        !self.problems.iter().any(Problem::is_error)
    }

    /// The problems, and a word on it if an invalid edit is being ignored.
    pub(crate) fn report(&self) -> Vec<Problem> {
        let ignored = (self.sound && !self.is_valid()).then(|| {
            Problem::warning(
                [],
                text!(
                    "the edit is ignored; the last good configuration is still in use",
                    "此次修改未生效；仍在使用上一份有效配置"
                ),
            )
        });
        self.problems.iter().cloned().chain(ignored).collect()
    }

    /// What is wrong, if the row is invalid and has no good configuration to fall back on.
    pub(crate) fn breakage(&self, row: Row) -> Option<String> {
        if self.sound { None } else { refusal(row, &self.problems) }
    }
}

#[cfg(test)]
mod tests;
