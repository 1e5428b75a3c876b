//! What the owner must hear of at once, wherever in the app they are.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    config::{PathStep, Row, RowProblem, Severity},
    text::{Text, text},
};

/// One such thing. It stands for as long as its cause does.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Alert {
    /// How bad it is.
    pub severity: Severity,
    /// What, and what to do about it.
    pub message: Text,
    /// The setting that it is about, if it is about one.
    pub place: Option<(Row, Vec<PathStep>)>,
}

impl Alert {
    /// One for any errors among the rows' `problems`, one for each `observed` problem, and one for a `wait`.
    pub(crate) fn all(problems: &[RowProblem], observed: Vec<RowProblem>, wait: Option<Text>) -> Vec<Self> {
        let invalid = problems.iter().any(|found| found.problem.is_error()).then(|| Self {
            severity: Severity::Error,
            message: text!(
                "Some settings are invalid, and so not in force. Mend them under Plugins › Yardmaster.",
                "部分设置有误，因此未生效。请前往“插件 › Yardmaster”修正。"
            ),
            place: None,
        });
        let observed = observed.into_iter().map(|RowProblem { row, problem }| Self {
            severity: problem.severity,
            message: problem.message,
            place: (!problem.path.is_empty()).then_some((row, problem.path)),
        });
        let wait = wait.map(|message| Self { severity: Severity::Warning, message, place: None });
        invalid.into_iter().chain(observed).chain(wait).collect()
    }
}
