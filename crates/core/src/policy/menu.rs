//! The tool as one caller is shown it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{
    Caller,
    call::{BACKGROUND, REQUIRED},
};
use crate::{config::Allowlist, route::Id, text::listed};

const INTRODUCTION: &str = "Delegate a self-contained task to a subagent on a model and reasoning effort that you choose, \
    and get its final answer. It does not see this conversation. Calls in one message run in parallel. \
    Choose the cheapest model and the lowest effort that can do the task well.\n\nModels:";

/// A tool's definition, for the host to register.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Tool {
    /// Its name.
    pub name: Id,
    /// What it does, and the caller's menu.
    pub description: String,
    /// The JSON Schema of its arguments.
    #[ts(type = "Record<string, unknown>")]
    pub parameters: Value,
}

impl Caller<'_> {
    /// The tool with this caller's own menu, unless it may start nothing.
    pub(crate) fn tool(self, allowlist: &Allowlist) -> Option<Tool> {
        let ids = self.rights(allowlist).ok()?;
        let mut lines = vec![INTRODUCTION.to_owned()];
        let mut efforts = IndexSet::<&Id, FxBuildHasher>::default();
        for id in ids {
            let policy = &allowlist.policies[id];
            let about = policy.description.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
            lines.push(format!("- {id} ({}; efforts: {}){about}", policy.route, listed(&policy.efforts)));
            efforts.extend(&policy.efforts);
        }
        let mut parameters = json!({
            "type": "object",
            "additionalProperties": false,
            "required": REQUIRED,
            "properties": {
                "description": {"type": "string", "description": "The task in three to five words, for display."},
                "prompt": {"type": "string", "description": "The whole task, with everything the subagent needs to know."},
                "model": {"type": "string", "enum": ids, "description": "One of the models listed above."},
                "reasoning_effort": {"type": "string", "enum": efforts, "description": "One of the efforts listed for that model."},
            },
        });
        if allowlist.background {
            parameters["properties"][BACKGROUND] =
                json!({"type": "boolean", "description": "Return at once with a job id for job_output and job_kill."});
        }
        Some(Tool { name: allowlist.tool_name.clone(), description: lines.join("\n"), parameters })
    }
}
