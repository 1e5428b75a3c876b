//! The `subagent-default-model` row.

use serde::{Deserialize, Serialize};

use super::{
    Reading,
    entry::{Draft, ENTRY_KEYS, EntryConfig},
    reader::{Fields, Node},
};
use crate::{route::Id, text::text};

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
/// The first is the default.
pub(super) const STRATEGIES: [(&str, Strategy); 5] = [
    ("round-robin", Strategy::RoundRobin),
    ("random", Strategy::Random),
    ("priority", Strategy::Priority),
    ("adaptive", Strategy::Adaptive),
    ("cheapest", Strategy::Cheapest),
];

pub(super) const DEFAULT_FAILOVER: bool = true;
pub(super) const DEFAULT_FORKS: bool = true;

/// Where a new child starts, and what moves it. The names are stored with a policy's children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Strategy {
    RoundRobin,
    Random,
    Priority,
    Adaptive,
    Cheapest,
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

impl PoolConfig {
    pub(crate) fn read(json: &str) -> Reading<Self> {
        Reading::of(json, |node| Self::from_fields(&node.fields(&[KEYS.as_slice(), &NEEDLESS_KEYS].concat())?))
    }

    fn from_fields(row: &Fields<'_>) -> Option<Self> {
        for needless in NEEDLESS_KEYS.iter().filter_map(|key| row.get(key)) {
            needless.warn(text!("is not needed and has no effect; remove it", "不再需要，也不起作用；请删除"));
        }
        let effort = row.optional("reasoningEffort", Node::effort);
        let config = Self {
            entries: entries(row, effort.as_ref()),
            effort,
            strategy: row.optional("strategy", |node| node.choice(&STRATEGIES)).unwrap_or(STRATEGIES[0].1),
            failover: row.optional("failoverEnabled", Node::flag).unwrap_or(DEFAULT_FAILOVER),
            failover_on: row.optional("failoverOn", |node| node.list(failure_code)).unwrap_or_default(),
            forks: row.optional("applyToForkChildren", Node::flag).unwrap_or(DEFAULT_FORKS),
        };
        (!config.entries.is_empty()).then_some(config)
    }
}

fn failure_code(node: &Node<'_>) -> Option<String> {
    let code = node.id()?.to_uppercase();
    if code.contains([',', '，', ' ']) {
        node.warn(text!(
            "{code} is read as one code, which no failure has; list each code on its own",
            "{code} 会被当作一个错误码，无法匹配任何错误；请分开填写"
        ));
    }
    node.read_as(code.as_str());
    Some(code)
}

/// The entries of `models`, or else the one of `model`.
fn entries(row: &Fields<'_>, effort: Option<&Id>) -> Vec<EntryConfig> {
    let provider = row.optional("provider", Node::id);
    let single = row.optional("model", Node::id);
    let mut homeless = Vec::new();
    let mut place = |draft: Draft| draft.place(provider.as_ref()).map_err(|path| homeless.push(path)).ok();
    let listed = row.get("models").filter(|models| !models.is_empty_list());
    let entries = match (&listed, single) {
        (Some(models), _) => models.list(|node| place(Draft::read(node, &ENTRY_KEYS)?)),
        (None, Some(model)) => {
            place(Draft::new(&row.at("model"), model)).map(|bare| vec![EntryConfig { effort: effort.cloned(), ..bare }])
        }
        (None, None) => {
            row.at("models").warn(text!(
                "no model is listed, so children inherit the parent's route; add a route",
                "尚未列出模型，子智能体将沿用父智能体的路由；请添加路由"
            ));
            None
        }
    };
    let entries = entries.unwrap_or_default();
    if entries.is_empty() && !homeless.is_empty() {
        row.at("provider").warn(text!(
            "is not set, so children inherit the parent's route; set it, or give each entry a provider",
            "尚未设置，子智能体将沿用父智能体的路由；请设置它，或为每个条目指定提供商"
        ));
    } else {
        for path in homeless {
            row.node.at_path(path).warn(text!(
                "has no provider and is skipped; give it one, or set a default provider",
                "未指定提供商，已跳过；请为它指定，或设置默认提供商"
            ));
        }
    }
    entries
}
