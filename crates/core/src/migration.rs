//! Finds what an older plugin has left in a profile, and words the edit that mends it.

use serde::Deserialize;
use ts_rs::TS;

use crate::{
    config::{Problem, Row, RowProblem},
    text::{Text, text},
};

/// Each row's module in this package, and the plugin that had the row before.
const SUCCESSIONS: [(Row, &str, &str); 2] = [
    (Row::Pool, "dsh-yardmaster/pool", "dsh-subagent-default-model"),
    (Row::Routed, "dsh-yardmaster/routed", "dsh-routed-subagent"),
];

/// What a profile holds.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    /// The profile's name.
    pub profile: String,
    /// The packages installed in it.
    pub packages: Vec<String>,
    /// The rows of its patch files.
    pub rows: Vec<PatchRow>,
    /// The path of its own patch file.
    pub patch_path: String,
    /// The path of `settings.yaml.imported`.
    pub imported_path: String,
    /// The sections of that file, each with its content as JSON.
    pub imported: Vec<(String, String)>,
}

/// A row of a patch file.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PatchRow {
    /// The file.
    pub path: String,
    /// Its `id`.
    pub id: String,
    /// Its `name`.
    pub name: Option<String>,
    /// Whether it has a `config`.
    pub configured: bool,
}

impl Survey {
    pub(crate) fn leftovers(&self) -> Vec<RowProblem> {
        let of_row = |&(row, module, older): &(Row, &str, &str)| {
            let messages = self.advice(&row.to_string(), module, older);
            messages.into_iter().map(move |message| RowProblem { row, problem: Problem::warning([], message) })
        };
        SUCCESSIONS.iter().flat_map(of_row).collect()
    }

    fn advice(&self, id: &str, module: &str, older: &str) -> Vec<Text> {
        let Self { profile, patch_path, imported_path, .. } = self;
        let mut advice = Vec::new();
        // A scoped copy, such as `@someone/dsh-routed-subagent`, conflicts just the same.
        for package in self.packages.iter().filter(|package| package.rsplit('/').next() == Some(older)) {
            advice.push(text!(
                "{package} is still installed and does the same job; run: dsh plugin --profile {profile} remove {package}",
                "{package} 仍未卸载，且功能与本插件重复；请运行：dsh plugin --profile {profile} remove {package}"
            ));
        }
        let rows = || self.rows.iter().filter(|row| row.id == id || row.id == older);
        for PatchRow { path, id: found, name, .. } in rows() {
            if found == older {
                advice.push(text!(
                    "the row with id {older} is ignored; in {path}, change \"id: {older}\" to \"id: {id}\"",
                    "ID 为 {older} 的行不会生效；请在 {path} 中把“id: {older}”改为“id: {id}”"
                ));
            }
            if let Some(name) = name.as_ref().filter(|name| *name != module) {
                advice.push(text!(
                    "the row is ignored because it names another plugin; in {path}, delete its line \"name: {name}\"",
                    "该行指定了其他插件，因此不会生效；请在 {path} 中删除“name: {name}”这一行"
                ));
            }
        }
        if !rows().any(|row| row.configured) {
            for (section, config) in self.imported.iter().filter(|(section, _)| section == id || section == older) {
                advice.push(text!(
                    "section {section} of {imported_path} is not in this profile; to use it, add this row to {patch_path}, \
                     or else delete the section: - {{ id: {id}, config: {config} }}",
                    "{imported_path} 中的 {section} 一节不在当前配置档中；如需使用，请把下面这行加入 {patch_path}，\
                     否则请删除该节：- {{ id: {id}, config: {config} }}"
                ));
            }
        }
        advice
    }
}
