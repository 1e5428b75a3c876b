//! The `yardmaster` command: what its words mean, and each answer, for a terminal and as data.
//!
//! It runs an [`Engine`](crate::Engine) of its own, which is given a profile's rows and reads the store like a host's.

mod check;
mod request;
mod routes;
mod runs;

use serde::Serialize;
use ts_rs::TS;

pub use self::{
    check::{Checked, check},
    request::Request,
    routes::{Loaded, load, reset, status, unreached, usage},
    runs::{receipt, why},
};
use crate::{
    report::{Status, UsageReport},
    text::Text,
};

/// What the command prints, and how it exits.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Answer {
    /// How it went.
    pub verdict: Verdict,
    /// For people, with a blank line between them.
    pub blocks: Vec<Block>,
    /// For `--json`.
    #[ts(type = "Record<string, unknown>")]
    data: Data,
}

/// How a command went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// All is well.
    Good,
    /// What was looked at has a problem.
    Bad,
    /// The command could not do what was asked.
    Error,
}

/// A part of an answer.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Block {
    /// Its lines, or its table's caption.
    pub text: Text,
    /// Its table, which may be empty. The first row is the heading.
    pub table: Vec<Vec<Cell>>,
}

/// One cell of a table.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Cell {
    /// Its words, on one line.
    pub text: Text,
    /// How it is set off.
    pub style: Style,
}

/// How a cell is set off.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// Not at all.
    Plain,
    /// Aligned to the right.
    Number,
    /// As all being well.
    Good,
    /// As worth a look.
    Warning,
    /// As trouble.
    Bad,
}

/// The shapes that docs/command.md gives.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Data {
    Check(check::Report),
    Status(Box<Status>),
    Usage(UsageReport),
    Receipt(Box<runs::Run>),
    Why(Box<runs::Story>),
    Message { message: Text },
}

impl Answer {
    fn message(verdict: Verdict, message: Text) -> Self {
        Self { verdict, blocks: vec![message.clone().into()], data: Data::Message { message } }
    }

    fn error(message: Text) -> Self {
        Self::message(Verdict::Error, message)
    }
}

impl From<Text> for Block {
    fn from(text: Text) -> Self {
        Self { text, table: Vec::new() }
    }
}

impl Block {
    /// A table, or only its caption if it has no rows. A column of numbers has its heading aligned with them.
    fn table<const N: usize>(caption: Text, heading: [Text; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Self {
        let mut table: Vec<Vec<_>> = rows.into_iter().map(Vec::from).collect();
        if let Some(first) = table.first() {
            let over = |(text, cell): (Text, &Cell)| match cell.style {
                Style::Number => Style::Number.cell(text),
                _ => Style::Plain.cell(text),
            };
            table.insert(0, heading.into_iter().zip(first).map(over).collect());
        }
        Self { text: caption, table }
    }
}

impl Style {
    fn cell(self, text: Text) -> Cell {
        Cell { text, style: self }
    }

    /// A cell that reads the same in both languages.
    fn verbatim(self, words: impl std::fmt::Display) -> Cell {
        self.cell(Text::verbatim(words))
    }
}
