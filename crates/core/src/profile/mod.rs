//! Looks over a profile's files for configuration that never reaches the plugin, and words the edit that mends it.
//!
//! The host skips a row that it cannot place and lets a later row replace an earlier one, without a word in either
//! case. So the plugin reads the patch files too.

mod older;
mod patch;
mod slips;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use ts_rs::TS;

use self::patch::{PACKAGE, Patch};
use crate::{
    config::{Row, RowProblem},
    text::{Text, text},
};

/// What a profile holds.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    /// The profile's name.
    pub profile: String,
    /// The packages installed in it.
    pub packages: Vec<String>,
    /// Its patch files in the order that the host applies them, its own first.
    pub patches: Vec<YamlFile>,
    /// `settings.yaml.imported`.
    pub imported: Option<YamlFile>,
}

/// A file that has been parsed.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct YamlFile {
    /// Where it is.
    pub path: String,
    /// What it holds, unless that is nested too deeply to read. It crosses the boundary as JSON.
    #[serde(rename = "json", deserialize_with = "from_json")]
    #[ts(type = "string")]
    pub content: Option<Value>,
}

fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    String::deserialize(deserializer).map(|json| serde_json::from_str(&json).ok())
}

/// A row as the host would give it to the plugin.
pub(crate) struct GivenRow<'a> {
    pub(crate) row: Row,
    pub(crate) file: &'a str,
    pub(crate) config: &'a Value,
}

impl Survey {
    /// The rows that have a `config` and are not disabled.
    pub(crate) fn rows(&self) -> Vec<GivenRow<'_>> {
        let patches = Patch::all(&self.patches);
        let given = |row| {
            let patch = Patch::last(&patches, row, "config")?;
            let is_off = Patch::last(&patches, row, "disabled").is_some_and(Patch::is_disabled);
            (!is_off).then(|| GivenRow { row, file: patch.file, config: patch.config() })
        };
        Row::ALL.into_iter().filter_map(given).collect()
    }

    pub(crate) fn has_plugin(&self) -> bool {
        self.packages.iter().any(|package| package == PACKAGE)
    }

    /// Whether it is a profile whose own file configures the plugin, which is not installed in it.
    pub(crate) fn lacks_plugin(&self) -> bool {
        let is_own = |given: &GivenRow<'_>| self.patches.first().is_some_and(|own| own.path == given.file);
        !self.profile.is_empty() && !self.has_plugin() && self.rows().iter().any(is_own)
    }

    /// The patch files that are not lists of rows, with which the host does not start.
    pub(crate) fn misshapen(&self) -> impl Iterator<Item = (&str, Text)> {
        self.patches.iter().filter_map(|YamlFile { path, content }| {
            let Some(value) = content else {
                return Some((path.as_str(), text!("is nested too deeply", "嵌套层级过深")));
            };
            let Value::Array(items) = value else {
                let message = text!(
                    "must be a list of rows, each beginning with \"- id:\", or [] for none",
                    "应为由各行组成的列表，每行以“- id:”开头；没有任何行时请写 []"
                );
                return Some((path.as_str(), message));
            };
            let number = items.iter().position(|item| !item.is_object())? + 1;
            let message = text!(
                "item {number} is not a row; indent it under its key, or remove it",
                "第 {number} 项不是一行配置；请缩进到相应的键之下，或将其删除"
            );
            Some((path.as_str(), message))
        })
    }

    /// What is wrong in the files. An error means that a pool or a budget is lost.
    pub(crate) fn leftovers(&self) -> Vec<RowProblem> {
        let patches = Patch::all(&self.patches);
        let mut problems = older::find(self, &patches);
        problems.extend(slips::find(self, &patches));
        problems
    }
}
