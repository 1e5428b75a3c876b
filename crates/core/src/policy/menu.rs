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
use crate::{
    config::{Allowlist, Policy, Strategy},
    route::Id,
    text::listed,
};

const INTRODUCTION: &str = "Delegate a self-contained task to a subagent on a model and reasoning effort that you choose, \
    and get its final answer. It does not see this conversation. Calls in one message run in parallel. \
    Choose the cheapest model and the lowest effort that can do the task well.\n\nModels:";

/// The menu is sent with every request of its caller, so it is kept short.
const MOST_ROUTES_SHOWN: usize = 4;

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
            let about = policy.description.as_ref().map_or_default(|words| format!(": {words}"));
            lines.push(format!("- {id} ({}; efforts: {}){about}", routes(policy), listed(&policy.efforts)));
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

/// The routes that a policy's child usually runs on, so not its fallbacks or standbys.
fn routes(policy: &Policy) -> String {
    let most = if policy.strategy == Strategy::Fallback { 1 } else { MOST_ROUTES_SHOWN };
    let regular = policy.entries.iter().filter(|entry| entry.standby_after.is_none());
    let names: IndexSet<_, FxBuildHasher> = regular.take(most).map(|entry| entry.route.to_string()).collect();
    if names.is_empty() { policy.entries[0].route.to_string() } else { Vec::from_iter(names).join(" or ") }
}
