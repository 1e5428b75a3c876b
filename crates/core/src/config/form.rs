//! What a form needs to show a row as it is read here: the defaults, and the meaning of what was loosely written.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Allowlist, Limits, PathStep, Plan, PoolConfig, Row, entry, pool, routed, store};
use crate::time::millis;

/// A value that was read as another, such as `Adaptive` as `adaptive` or `AUTH` as `[AUTH]`.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Spelling {
    /// Where it is.
    pub path: Vec<PathStep>,
    /// What it was read as.
    #[ts(type = "string | boolean | string[]")]
    pub value: Value,
}

/// The spellings of a row given as JSON. Applied in order, they give a row that reads the same and has none.
pub fn spellings(row: Row, json: &str) -> Vec<Spelling> {
    match row {
        Row::Pool => PoolConfig::read(json).spellings,
        Row::Routed => Allowlist::read(json, &[]).spellings,
        Row::Limits => Limits::read(json).spellings,
    }
}

/// The strategies' names.
pub(crate) fn strategies() -> Value {
    pool::STRATEGIES.iter().map(|(name, _)| *name).collect()
}

/// What applies where a key is left out, by key.
pub(crate) fn defaults() -> Value {
    let limits = Limits::default();
    json!({
        "strategy": pool::STRATEGIES[0].0,
        "failoverEnabled": pool::DEFAULT_FAILOVER,
        "applyToForkChildren": pool::DEFAULT_FORKS,
        "weight": entry::DEFAULT_WEIGHT,
        "toolName": routed::DEFAULT_TOOL_NAME,
        "enableRunInBackground": routed::DEFAULT_BACKGROUND,
        "maxDepth": routed::DEFAULT_MAX_DEPTH,
        "silenceTimeoutMs": millis(limits.silence),
        "maxWaitMs": millis(limits.max_wait),
        "maxResetWaitMs": millis(limits.max_reset_wait),
        "reserve": Plan::DEFAULT_RESERVE,
        "namespace": store::DEFAULT_NAMESPACE,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(row: &Value) -> Vec<String> {
        Allowlist::read(&row.to_string(), &[]).problems.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_loosely_written_row_is_respelt_as_a_clean_one() {
        let mut row = json!({
            "provider": " a ", "strategy": "Adaptive", "failoverEnabled": "No", "failoverOn": "auth",
            "models": [{"model": "m", "reasoningEffort": "High"}],
        });
        for Spelling { path, value } in spellings(Row::Pool, &row.to_string()) {
            let place = path.iter().fold(&mut row, |at, step| match step {
                PathStep::Key(key) => &mut at[key],
                PathStep::Index(index) => &mut at[index],
            });
            *place = value;
        }
        let clean = json!({
            "provider": "a", "strategy": "adaptive", "failoverEnabled": false, "failoverOn": ["AUTH"],
            "models": [{"model": "m", "reasoningEffort": "high"}],
        });
        assert_eq!(row, clean);
        assert_eq!(spellings(Row::Pool, &clean.to_string()), []);
    }

    #[test]
    fn a_right_to_delegate_that_the_depth_rules_out_is_warned_of() {
        let policy =
            |next: &str| json!({"provider": "a", "model": "m", "reasoningEfforts": "low", "spawnableModels": next});
        let row = |depth| json!({"maxDepth": depth, "rootModels": "top", "models": {"top": policy("mid"), "mid": policy("mid")}});
        let warned = |depth| said(&row(depth)).iter().map(|line| line[..26].to_owned()).collect::<Vec<_>>();
        assert_eq!(warned(1), ["models.top.spawnableModels", "models.mid.spawnableModels"]);
        assert_eq!(warned(2), ["models.mid.spawnableModels"]);
        assert_eq!(warned(3), [""; 0]);
    }

    #[test]
    fn policies_that_are_named_but_gone_are_warned_of() {
        assert!(said(&json!({"rootModels": ["quick"]}))[1].starts_with("rootModels: names policies that do not exist"));
    }

    #[test]
    fn a_number_with_no_limit_of_its_own_is_told_none() {
        assert_eq!(said(&json!({"maxDepth": 0}))[0], "maxDepth: must be a whole number, 1 or more, not 0");
        assert_eq!(said(&json!({"maxDepth": 1e18}))[0], "maxDepth: is too large");
    }
}
