//! Judges one call of the tool: first against the policy, then with the host's word on each route.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::{Caller, Grant};
use crate::{
    config::{Allowlist, effort_of},
    failure::redact,
    route::{Id, Selection},
    text::{listed, one_line},
};

pub(super) const REQUIRED: [&str; 4] = ["description", "prompt", "model", "reasoning_effort"];
pub(super) const BACKGROUND: &str = "run_in_background";

/// The policy's verdict on a call.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Authorization {
    /// It may go on to the host's check.
    Permit(Permit),
    /// It may not.
    Refuse {
        /// Why, and what is allowed.
        message: String,
    },
}

/// A call that the policy allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Permit {
    /// What was chosen.
    pub echo: Echo,
    /// The routes for the host to check: the policy's own, then its fallbacks.
    pub selections: Vec<Selection>,
    /// The output cap.
    pub max_tokens: Option<u64>,
    /// The deepest that the child may be.
    pub max_depth: u64,
    /// Whether it runs as a job.
    pub background: bool,
    /// The allowlist that it was judged by.
    pub revision: Id,
}

/// A permit, and what the host said of it.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct CheckedCall {
    /// The permit.
    pub permit: Permit,
    /// For each of its selections, the host's objection if it had one.
    pub objections: Vec<Option<String>>,
}

/// The `selection` of the tool's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Echo {
    /// The policy.
    pub id: Id,
    /// The provider.
    pub provider: Id,
    /// The model.
    pub model: Id,
    /// The effort, or `default`.
    pub reasoning_effort: Id,
}

impl Echo {
    pub(crate) fn new(policy: &Id, selection: &Selection) -> Self {
        let Selection { provider, model, reasoning_effort } = selection.clone();
        Self {
            id: policy.clone(),
            provider,
            model,
            reasoning_effort: reasoning_effort.unwrap_or_else(|| "default".into()),
        }
    }
}

impl Caller<'_> {
    /// Judges a call's `arguments`, given as JSON.
    pub(crate) fn authorize(self, allowlist: &Allowlist, arguments: &str) -> Result<Permit, String> {
        let ids = self.rights(allowlist).map_err(|denied| denied.to_string())?;
        let allowed = || {
            let choices = ids.iter().map(|id| format!("{id} (efforts: {})", listed(&allowlist.policies[id].efforts)));
            format!("Allowed models: {}.", choices.collect::<Vec<_>>().join("; "))
        };
        let (model, effort, background) =
            read_arguments(arguments, allowlist.background).map_err(|fault| format!("{fault} {}", allowed()))?;
        let Some(id) = ids.iter().find(|id| ***id == model) else {
            return Err(format!("Model \"{}\" is not allowed here. {}", one_line(&model, 128), allowed()));
        };
        let policy = &allowlist.policies[id];
        let Some(effort) = policy.efforts.iter().find(|allowed| ***allowed == effort) else {
            let (effort, allowed) = (one_line(&effort, 128), listed(&policy.efforts));
            return Err(format!("Effort \"{effort}\" is not allowed for {id}. Allowed efforts: {allowed}."));
        };
        let own = policy.route.at(effort_of(effort));
        let fallbacks = policy.fallbacks.iter().map(|(route, own)| route.at(effort_of(own.as_ref().unwrap_or(effort))));
        Ok(Permit {
            echo: Echo::new(id, &own),
            selections: std::iter::once(own).chain(fallbacks).collect(),
            max_tokens: policy.max_tokens,
            max_depth: allowlist.max_depth,
            background,
            revision: allowlist.revision.clone(),
        })
    }
}

/// The model, the effort and whether to run in the background.
fn read_arguments(json: &str, may_background: bool) -> Result<(String, String, bool), String> {
    let arguments: Map<String, Value> = serde_json::from_str(json).map_err(|_| "The arguments must be an object.")?;
    let known = || REQUIRED.into_iter().chain(may_background.then_some(BACKGROUND));
    if let Some(extra) = arguments.keys().find(|key| !known().any(|name| name == *key)) {
        return Err(format!(
            "Unknown argument \"{}\"; this tool takes only {}.",
            one_line(extra, 128),
            listed(known())
        ));
    }
    let [description, prompt, model, effort] = REQUIRED.map(|name| {
        let words = arguments.get(name).and_then(Value::as_str).map(str::trim).filter(|words| !words.is_empty());
        words.ok_or_else(|| format!("Argument \"{name}\" is required, as text that is not blank."))
    });
    description.and(prompt)?;
    let background = match arguments.get(BACKGROUND) {
        None | Some(Value::Null) => false,
        Some(flag) => flag.as_bool().ok_or_else(|| format!("Argument \"{BACKGROUND}\" must be true or false."))?,
    };
    Ok((model?.to_owned(), effort?.to_owned(), background))
}

/// Refuses a child that was permitted under an allowlist that is no longer in force.
pub(crate) fn still_current(revision: Option<&Id>, allowlist: Option<&Allowlist>) -> Result<(), String> {
    if allowlist.is_some_and(|allowlist| Some(&allowlist.revision) == revision) {
        return Ok(());
    }
    Err("The model policies changed before the subagent could start, so it was not started. Check the tool's menu and call it again.".into())
}

impl CheckedCall {
    /// What the child is granted, and a warning for each fallback that the host will not serve.
    pub(crate) fn grant(self, allowlist: Option<&Allowlist>) -> Result<(Grant, Vec<String>), String> {
        let Permit { echo, selections, max_tokens, revision, .. } = self.permit;
        still_current(Some(&revision), allowlist)?;
        let (mut served, mut warnings) = (Vec::new(), Vec::new());
        for (selection, objection) in selections.into_iter().zip(self.objections) {
            match objection.as_deref().map(redact) {
                None if served.contains(&selection) => {}
                None => served.push(selection),
                Some(objection) if served.is_empty() => {
                    let Echo { id, reasoning_effort, .. } = echo;
                    let efforts =
                        allowlist.map(|allowlist| listed(&allowlist.policies[&id].efforts)).unwrap_or_default();
                    return Err(format!(
                        "The host cannot run {id} ({}) at effort {reasoning_effort}: {objection}. Its policy allows: {efforts}. \
                         Choose another effort or model.",
                        selection.route()
                    ));
                }
                Some(objection) => warnings.push(format!(
                    "fallback {} of policy {} is skipped: {objection}",
                    selection.route(),
                    echo.id
                )),
            }
        }
        Ok((Grant { policy: echo.id, revision: Some(revision), selections: served, max_tokens }, warnings))
    }
}
