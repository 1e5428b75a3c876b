//! What the plugins that this one replaces have left in a profile.

use super::{Survey, patch::Patch};
use crate::{
    config::{Problem, Row, RowProblem},
    text::{Text, text},
};

/// The plugin that had each row before.
const PREDECESSORS: [(Row, &str); 2] =
    [(Row::Pool, "dsh-subagent-default-model"), (Row::Routed, "dsh-routed-subagent")];

/// Whether an older plugin's row may have this id.
pub(super) fn has_id(id: &str) -> bool {
    PREDECESSORS.iter().any(|(row, older)| id == row.id() || id == *older)
}

/// The installed packages that did the row's job. A scoped copy conflicts just the same.
pub(super) fn installed(survey: &Survey, row: Row) -> impl Iterator<Item = &String> {
    let is_older = move |name| PREDECESSORS.contains(&(row, name));
    survey.packages.iter().filter(move |package| package.rsplit('/').next().is_some_and(is_older))
}

pub(super) fn find(survey: &Survey, patches: &[Patch<'_>]) -> Vec<RowProblem> {
    let profile = &survey.profile;
    let of_row = |&(row, older): &(Row, &str)| {
        let removals = installed(survey, row).map(|package| {
            text!(
                "{package} is still installed and does the same job; run: dsh plugin --profile {profile} remove {package}",
                "{package} 仍未卸载，且功能与本插件重复；请运行：dsh plugin --profile {profile} remove {package}"
            )
        });
        let is_written = patches.iter().any(|patch| patch.meant_for() == Some(row) && !patch.config().is_null());
        let messages = removals.chain(stranded(survey, row, older).filter(|_| !is_written));
        messages.map(move |message| RowProblem { row, problem: Problem::warning([], message) }).collect::<Vec<_>>()
    };
    PREDECESSORS.iter().flat_map(of_row).collect()
}

/// The host imports `settings.yaml` only into the first profile that starts.
fn stranded(survey: &Survey, row: Row, older: &str) -> Option<Text> {
    let (imported, patch_path) = (survey.imported.as_ref()?, &survey.patches.first()?.path);
    let sections = imported.content.as_ref()?.as_object()?;
    let (section, config) = sections.iter().find(|(section, _)| *section == row.id() || *section == older)?;
    let imported_path = &imported.path;
    Some(text!(
        "section {section} of {imported_path} is not in this profile; to use it, add this row to {patch_path}, \
         or else delete the section: - {{ id: {row}, config: {config} }}",
        "{imported_path} 中的 {section} 一节不在当前配置档中；如需使用，请把下面这行加入 {patch_path}，\
         否则请删除该节：- {{ id: {row}, config: {config} }}"
    ))
}
