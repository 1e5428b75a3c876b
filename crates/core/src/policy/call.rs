//! Judges one call of the tool: first against the policy, then with the host's word on each route.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::{Caller, Grant, grant::GrantedEntry};
use crate::{
    config::{Allowlist, EntryConfig, Strategy, effort_of},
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
    /// The routes for the host to check: one for each entry of the policy.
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
        let at_effort = |entry: &EntryConfig| entry.route.at(effort_of(entry.effort.as_ref().unwrap_or(effort)));
        let selections: Vec<_> = policy.entries.iter().map(at_effort).collect();
        Ok(Permit {
            echo: Echo::new(id, &selections[0]),
            selections,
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

/// The allowlist in force, if it is the one that a child was permitted under.
pub(crate) fn still_current<'a>(
    revision: Option<&Id>,
    allowlist: Option<&'a Allowlist>,
) -> Result<&'a Allowlist, String> {
    allowlist.filter(|allowlist| Some(&allowlist.revision) == revision).ok_or_else(|| {
        "The model policies changed before the subagent could start, so it was not started. \
         Check the tool's menu and call it again."
            .to_owned()
    })
}

impl CheckedCall {
    /// What the child is granted, and a warning for each route that is left out because the host will not serve it.
    pub(crate) fn grant(self, allowlist: Option<&Allowlist>) -> Result<(Grant, Vec<String>), String> {
        let Permit { echo: Echo { id, reasoning_effort, .. }, selections, max_tokens, revision, .. } = self.permit;
        let policy = &still_current(Some(&revision), allowlist)?.policies[&id];
        let has_fallbacks = policy.strategy == Strategy::Fallback;
        let (mut served, mut left_out) = (Vec::new(), Vec::new());
        for ((selection, objection), entry) in selections.into_iter().zip(self.objections).zip(&policy.entries) {
            match objection {
                None => served.push(GrantedEntry::new(selection, entry)),
                Some(objection) => left_out.push((selection.route(), redact(&objection))),
            }
            // Fallbacks stand in for a route that fails, not for one that is misconfigured.
            if has_fallbacks && served.is_empty() {
                break;
            }
        }
        if let ([], [(route, objection), ..]) = (&*served, &*left_out) {
            return Err(format!(
                "The host cannot run {id} ({route}) at effort {reasoning_effort}: {objection}. Its policy allows: {}. \
                 Choose another effort or model.",
                listed(&policy.efforts)
            ));
        }
        let noun = if has_fallbacks { "fallback" } else { "route" };
        let warn = |(route, objection)| format!("{noun} {route} of policy {id} is skipped: {objection}");
        let warnings = left_out.into_iter().map(warn).collect();
        let strategy = (!has_fallbacks).then_some(policy.strategy);
        Ok((Grant { policy: id, revision: Some(revision), selections: served, strategy, max_tokens }, warnings))
    }
}
