//! The `subagent-default-model` row.

use std::time::Duration;

use super::{
    PathStep, Reading,
    reader::{Fields, Node},
};
use crate::{
    route::{Id, Route},
    text::text,
};

const KEYS: [&str; 8] = [
    "provider",
    "model",
    "models",
    "reasoningEffort",
    "strategy",
    "failoverEnabled",
    "failoverOn",
    "applyToForkChildren",
];
/// Switches of `dsh-subagent-default-model` for things that are always done here.
const NEEDLESS_KEYS: [&str; 3] = ["injectRouteContext", "continueAfterFailover", "maxAutoContinues"];
const ENTRY_KEYS: [&str; 5] = ["provider", "model", "reasoningEffort", "weight", "standbyAfterMs"];
const STRATEGIES: [(&str, Strategy); 4] = [
    ("round-robin", Strategy::RoundRobin),
    ("random", Strategy::Random),
    ("priority", Strategy::Priority),
    ("adaptive", Strategy::Adaptive),
];

/// Where a new child starts, and what moves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    RoundRobin,
    Random,
    Priority,
    Adaptive,
    /// A policy's route, then its fallbacks. Unlike `Priority`, a route that is only busy is waited for.
    Fallback,
}

#[derive(Debug, PartialEq)]
pub(crate) struct PoolConfig {
    /// Never empty.
    pub(crate) entries: Vec<EntryConfig>,
    /// For entries that name no effort, where their model offers it.
    pub(crate) effort: Option<Id>,
    pub(crate) strategy: Strategy,
    pub(crate) failover: bool,
    pub(crate) failover_on: Vec<String>,
    pub(crate) forks: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct EntryConfig {
    pub(crate) path: Vec<PathStep>,
    pub(crate) route: Route,
    pub(crate) effort: Option<Id>,
    pub(crate) weight: u32,
    pub(crate) standby_after: Option<Duration>,
}

impl PoolConfig {
    pub(crate) fn read(json: &str) -> Reading<Self> {
        Reading::of(json, |node| Self::from_fields(&node.fields(&[KEYS.as_slice(), &NEEDLESS_KEYS].concat())?))
    }

    fn from_fields(row: &Fields<'_>) -> Option<Self> {
        for needless in NEEDLESS_KEYS.iter().filter_map(|key| row.get(key)) {
            needless.warn(text!("is not needed and has no effect; remove it", "不再需要，也不起作用；请删除"));
        }
        let effort = row.optional("reasoningEffort", Node::effort);
        let code = |node: &Node<'_>| Some(node.id()?.to_uppercase());
        let config = Self {
            entries: entries(row, effort.as_ref()),
            effort,
            strategy: row.optional("strategy", |node| node.choice(&STRATEGIES)).unwrap_or(Strategy::RoundRobin),
            failover: row.optional("failoverEnabled", Node::flag).unwrap_or(true),
            failover_on: row.optional("failoverOn", |node| node.list(code)).unwrap_or_default(),
            forks: row.optional("applyToForkChildren", Node::flag).unwrap_or(true),
        };
        (!config.entries.is_empty()).then_some(config)
    }
}

/// The entries of `models`, or else the one of `model`.
fn entries(row: &Fields<'_>, effort: Option<&Id>) -> Vec<EntryConfig> {
    let provider = row.optional("provider", Node::id);
    let single = row.optional("model", Node::id);
    let mut homeless = Vec::new();
    let mut entry = |node: &Node<'_>, own_provider: Option<Id>, model: Id| {
        let Some(provider) = own_provider.or_else(|| provider.clone()) else {
            homeless.push(node.path());
            return None;
        };
        Some(EntryConfig {
            path: node.path(),
            route: Route { provider, model },
            effort: None,
            weight: 1,
            standby_after: None,
        })
    };
    let listed = row.get("models").filter(|models| !models.is_empty_list());
    let entries = match (&listed, single) {
        (Some(models), _) => models.list(|node| {
            if !node.is_map() {
                return entry(node, None, node.id()?);
            }
            let fields = node.fields(&ENTRY_KEYS)?;
            let effort = fields.optional("reasoningEffort", Node::effort);
            let weight = fields.optional("weight", Node::count).unwrap_or(1);
            let standby_after = fields.optional("standbyAfterMs", |node| node.millis(0));
            let bare = entry(node, fields.optional("provider", Node::id), fields.required("model", Node::id)?)?;
            Some(EntryConfig { effort, weight, standby_after, ..bare })
        }),
        (None, Some(model)) => {
            entry(&row.at("model"), None, model).map(|bare| vec![EntryConfig { effort: effort.cloned(), ..bare }])
        }
        (None, None) => {
            row.at("models").warn(text!(
                "no model is listed, so children inherit the parent's route; set model or models",
                "尚未列出模型，子智能体将沿用父智能体的路由；请设置 model 或 models"
            ));
            None
        }
    };
    let entries = entries.unwrap_or_default();
    if entries.is_empty() && !homeless.is_empty() {
        row.at("provider").warn(text!(
            "is not set, so children inherit the parent's route; set it, or give each entry a provider",
            "尚未设置，子智能体将沿用父智能体的路由；请设置它，或为每个条目指定 provider"
        ));
    } else {
        for path in homeless {
            row.node.at_path(path).warn(text!(
                "has no provider and is skipped; give it one, or set the row's provider",
                "未指定 provider，已跳过；请为它指定，或设置本行的 provider"
            ));
        }
    }
    entries
}
