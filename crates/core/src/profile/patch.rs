//! One row of a patch file, and which of the plugin's rows it is meant for.

use serde_json::Value;

use super::YamlFile;
use crate::{
    config::{
        Row, plain,
        stakes::{holds_budget, holds_pool},
    },
    text::{Text, one_line, text},
};

pub(super) const PACKAGE: &str = "dsh-yardmaster";
/// The host's own row for the main agent, which is three letters from the pool's.
const MAIN_MODEL_ROW: &str = "agent-default-model";

/// A row as it was written.
pub(super) struct Patch<'a> {
    pub(super) file: &'a str,
    /// Its position in the file, from 1.
    number: usize,
    /// Always an object.
    pub(super) fields: &'a Value,
    /// Whether it adds a plugin, and does not edit one.
    pub(super) inserted: bool,
}

impl<'a> Patch<'a> {
    pub(super) fn all(files: &'a [YamlFile]) -> Vec<Self> {
        let mut patches = Vec::new();
        for YamlFile { path, content } in files {
            for (number, item) in (1..).zip(content.iter().filter_map(Value::as_array).flatten()) {
                let (rows, inserted) = match item.get("insert") {
                    Some(Value::Array(rows)) => (rows.as_slice(), true),
                    _ => (std::slice::from_ref(item), false),
                };
                let rows = rows.iter().filter(|row| row.is_object());
                patches.extend(rows.map(|fields| Self { file: path, number, fields, inserted }));
            }
        }
        patches
    }

    /// The last patch that sets `key` on a row.
    pub(super) fn last<'p>(patches: &'p [Self], row: Row, key: &str) -> Option<&'p Self> {
        patches.iter().rfind(|patch| patch.applies_to() == Some(row) && patch.fields.get(key).is_some())
    }

    pub(super) fn id(&self) -> Option<&str> {
        self.fields.get("id")?.as_str()
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.fields.get("name")?.as_str().filter(|name| !name.is_empty())
    }

    pub(super) fn config(&self) -> &'a Value {
        &self.fields["config"]
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.fields.get("disabled").is_some_and(|value| *value == true || value.as_str().is_some_and(means_yes))
    }

    /// A word under `disabled` that does not mean yes. The host's YAML reads `no` as text, and any text as true.
    pub(super) fn misread_switch(&self) -> Option<&str> {
        self.fields.get("disabled")?.as_str().filter(|word| !word.is_empty() && !means_yes(word))
    }

    /// The row that the host gives it to.
    pub(super) fn applies_to(&self) -> Option<Row> {
        let addressed = |row: &Row| match self.name() {
            Some(name) => name == row.module() && (self.inserted || self.id() == Some(row.id())),
            None => self.id() == Some(row.id()),
        };
        Row::ALL.into_iter().find(addressed)
    }

    /// The row that its author had in mind, if its id or name points to this plugin.
    pub(super) fn meant_for(&self) -> Option<Row> {
        let labels = || self.id().into_iter().chain(self.name());
        let resembled = self.id().and_then(|id| Row::ALL.into_iter().find(|row| resembles(id, *row)));
        let is_ours = resembled.is_some() || labels().any(|label| plain(label).contains("yardmaster"));
        let by_module = || Row::ALL.into_iter().find(|row| labels().any(|label| label == row.module()));
        // The package's name is also one row's, so beside it only the content tells.
        let specific = resembled.or_else(by_module).filter(|row| *row != Row::Limits);
        specific.or_else(|| is_ours.then(|| self.by_content().unwrap_or(Row::Limits)))
    }

    /// The row that its keys belong in, if they are plainly this plugin's.
    pub(super) fn by_content(&self) -> Option<Row> {
        if holds_budget(self.fields) {
            Some(Row::Limits)
        } else if self.config().get("rootModels").is_some() {
            Some(Row::Routed)
        } else {
            holds_pool(self.fields).then_some(Row::Pool)
        }
    }

    /// The same by a stricter test, for a row that may be the host's or another plugin's. Many of those name one model.
    pub(super) fn plainly_for(&self) -> Option<Row> {
        let is_entry = |item: &Value| item.is_string() || item.get("model").is_some();
        let has_entries = self.config()["models"].as_array().is_some_and(|items| items.iter().any(is_entry));
        self.by_content().filter(|row| *row != Row::Pool || has_entries)
    }

    /// Such as `row 2 (id: yardmaster) of /home/me/.dsh/cordis.patch.yml`.
    pub(super) fn place(&self) -> Text {
        let Self { file, number, .. } = self;
        let id = self.id().map_or_default(|id| format!(" (id: {})", one_line(id, 64)));
        text!("row {number}{id} of {file}", "{file} 的第 {number} 项{id}")
    }
}

fn means_yes(word: &str) -> bool {
    matches!(plain(word).as_str(), "true" | "yes" | "y" | "on")
}

/// Whether `id` is a slip for the row's: a typing error, a package's prefix, or some of its words in any order.
fn resembles(id: &str, row: Row) -> bool {
    let bare = id.rsplit_once('/').filter(|(scope, _)| *scope != PACKAGE).map_or(id, |(_, name)| name);
    let bare = bare.trim().trim_start_matches("dsh-");
    let words: Vec<_> = bare.split(['-', '_']).map(|word| word.trim_end_matches('s')).collect();
    let has_its_words = words.len() > 1
        && words.contains(&"subagent")
        && words.iter().all(|word| row.id().split('-').any(|own| own == *word));
    bare != MAIN_MODEL_ROW && (has_its_words || strsim::osa_distance(&plain(bare), &plain(row.id())) <= 2)
}

/// Whether `id` is like the row's at all: it begins the same, is a part of it, or is a few letters from it.
pub(super) fn recalls(id: &str, row: Row) -> bool {
    let (id, own) = (plain(id.trim_start_matches("dsh-")), plain(row.id()));
    let is_part = id.len() >= 4 && own.contains(&id);
    is_part || id.get(..4) == own.get(..4) || strsim::osa_distance(&id, &own) <= own.len() / 3
}
