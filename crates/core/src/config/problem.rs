//! What is wrong with a configuration, and where.

use std::fmt::{self, Write};

use serde::Serialize;
use ts_rs::TS;

use super::Row;
use crate::text::{Text, text};

/// One step of the way from a row's root to a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(untagged)]
pub enum PathStep {
    /// A key of a map.
    Key(String),
    /// A position in a list, from 0.
    Index(usize),
}

impl From<&str> for PathStep {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for PathStep {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// Whether a problem stops a configuration from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The configuration is not used.
    Error,
    /// The configuration is used, and does less than its author may think.
    Warning,
}

/// One fault in a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
pub struct Problem {
    /// Where it is; empty for the row as a whole.
    pub path: Vec<PathStep>,
    /// How bad it is.
    pub severity: Severity,
    /// What is wrong and how to mend it, without the path.
    pub message: Text,
}

/// A problem, and the row that has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
pub struct RowProblem {
    /// The row.
    pub row: Row,
    /// The problem.
    pub problem: Problem,
}

impl Problem {
    pub(crate) fn error(path: impl Into<Vec<PathStep>>, message: Text) -> Self {
        Self { path: path.into(), severity: Severity::Error, message }
    }

    pub(crate) fn warning(path: impl Into<Vec<PathStep>>, message: Text) -> Self {
        Self { path: path.into(), severity: Severity::Warning, message }
    }

    /// Whether it stops the configuration from being used.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Such as `models[2].weight`.
    pub(crate) fn place(&self) -> String {
        let mut path = String::new();
        for step in &self.path {
            let dot = if path.is_empty() { "" } else { "." };
            // Writing to a string cannot fail.
            let _ = match step {
                PathStep::Key(key) => write!(path, "{dot}{}", crate::text::one_line(key, super::MAX_ID_CHARS)),
                PathStep::Index(index) => write!(path, "[{index}]"),
            };
        }
        path
    }

    /// Such as `models[2].weight: must be …`.
    fn located(&self) -> Text {
        let path = self.place();
        if path.is_empty() { self.message.clone() } else { text!("{path}: {}", "{path}：{}", self.message) }
    }
}

impl RowProblem {
    pub(crate) fn text(&self) -> Text {
        let (row, problem) = (self.row, self.problem.located());
        text!("{row}: {}", "{row}：{}", problem)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.located().fmt(f)
    }
}

/// The errors among a row's problems as one message, if there are any.
pub(crate) fn refusal<'a>(row: Row, problems: impl IntoIterator<Item = &'a Problem>) -> Option<String> {
    let errors: Vec<_> = problems.into_iter().filter(|problem| problem.is_error()).map(Problem::to_string).collect();
    (!errors.is_empty()).then(|| format!("The configuration of {row} is invalid:\n{}", errors.join("\n")))
}
