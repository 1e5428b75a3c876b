//! The `routed-subagent` row.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{
    MAX_ITEMS, Reading,
    reader::{Fields, Node},
};
use crate::{
    IndexMap,
    route::{Id, Route},
    text::{clip, one_line, text},
};

const KEYS: [&str; 5] = ["toolName", "enableRunInBackground", "maxDepth", "rootModels", "models"];
const POLICY_KEYS: [&str; 7] =
    ["provider", "model", "reasoningEfforts", "maxTokens", "description", "spawnableModels", "fallbacks"];
const FALLBACK_KEYS: [&str; 3] = ["provider", "model", "reasoningEffort"];
const MAX_DESCRIPTION_CHARS: usize = 500;
/// Tools that the host adds to an agent later, so that they cannot be seen to collide.
const RESERVED_TOOLS: [&str; 2] = ["run_code", "structured_output"];

#[derive(Debug, PartialEq)]
pub(crate) struct Allowlist {
    pub(crate) tool_name: Id,
    pub(crate) background: bool,
    pub(crate) max_depth: u64,
    /// Never empty. Like every `spawnable`, it names only keys of `policies`.
    pub(crate) roots: Vec<Id>,
    pub(crate) policies: IndexMap<Id, Policy>,
    /// Differs when anything above does. A child's right to delegate is tied to it.
    pub(crate) revision: Id,
}

#[derive(Debug, PartialEq, Hash)]
pub(crate) struct Policy {
    pub(crate) route: Route,
    /// Never empty.
    pub(crate) efforts: Vec<Id>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) description: Option<String>,
    pub(crate) spawnable: Vec<Id>,
    pub(crate) fallbacks: Vec<(Route, Option<Id>)>,
}

/// The effort to send for one that was written: `default` stands for naming none.
pub(crate) fn effort_of(written: &Id) -> Option<Id> {
    (&**written != "default").then(|| written.clone())
}

impl Allowlist {
    /// Reads the row for a host in which other plugins have `taken` these tool names.
    pub(crate) fn read(json: &str, taken: &[String]) -> Reading<Self> {
        Reading::of(json, |node| Self::from_fields(&node.fields(&KEYS)?, taken))
    }

    fn from_fields(row: &Fields<'_>, taken: &[String]) -> Option<Self> {
        let tool_name = row.optional("toolName", tool_name).unwrap_or_else(|| "routed_subagent".into());
        let background = row.optional("enableRunInBackground", Node::flag).unwrap_or(true);
        let max_depth = row.optional("maxDepth", Node::positive).unwrap_or(1);
        let named = row.optional("models", Node::named).unwrap_or_default();
        let policies: IndexMap<_, _> =
            named.iter().filter_map(|(id, node)| Some((id.clone(), policy(node, &named)?))).collect();
        let roots = row.get("rootModels").filter(|roots| !roots.is_empty_list());
        let Some(roots) = roots.filter(|_| !named.is_empty()) else {
            row.at(if named.is_empty() { "models" } else { "rootModels" }).warn(text!(
                "is empty, so no tool is offered; set both models and rootModels",
                "为空，因此不会提供工具；请同时设置 models 和 rootModels"
            ));
            return None;
        };
        let roots = references(&roots, &named)?;
        if RESERVED_TOOLS.contains(&&*tool_name) || taken.iter().any(|name| **name == *tool_name) {
            return row.at("toolName").refuse(text!(
                "collides with another tool named {tool_name}; choose another name",
                "与名为 {tool_name} 的另一个工具冲突；请换一个名称"
            ));
        }
        let routes: FxHashSet<_> = policies.values().flat_map(Policy::routes).collect();
        if routes.len() > MAX_ITEMS {
            return row
                .at("models")
                .refuse(text!("names too many routes; keep at most {MAX_ITEMS}", "路由过多；最多 {MAX_ITEMS} 条"));
        }
        let digest = FxBuildHasher.hash_one((&tool_name, background, max_depth, &roots, policies.as_slice()));
        Some(Self { tool_name, background, max_depth, roots, policies, revision: format!("{digest:x}").into() })
    }
}

impl Policy {
    /// Its route, then its fallbacks.
    pub(crate) fn routes(&self) -> impl Iterator<Item = &Route> {
        std::iter::once(&self.route).chain(self.fallbacks.iter().map(|(route, _)| route))
    }
}

fn tool_name(node: &Node<'_>) -> Option<Id> {
    let name = node.id()?;
    if name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
        return Some(name);
    }
    node.refuse(text!(
        "providers accept only up to 64 letters, digits, _ and - in a tool's name",
        "工具名称最多 64 个字符，且只能包含字母、数字、_ 和 -"
    ))
}

fn policy(node: &Node<'_>, policies: &IndexMap<Id, Node<'_>>) -> Option<Policy> {
    let fields = node.fields(&POLICY_KEYS)?;
    let route = route(&fields);
    let efforts = fields.required("reasoningEfforts", |efforts| {
        if efforts.is_empty_list() {
            return efforts.refuse(text!(
                "is empty; list the efforts allowed, or [default] for a model without any",
                "为空；请列出允许的推理等级，模型不支持时请写 [default]"
            ));
        }
        distinct(efforts, Node::effort)
    });
    let max_tokens = fields.optional("maxTokens", Node::positive);
    let description = fields.optional("description", description);
    let spawnable = fields.optional("spawnableModels", |node| references(node, policies)).unwrap_or_default();
    let fallbacks = fields.optional("fallbacks", |node| node.list(fallback)).unwrap_or_default();
    Some(Policy { route: route?, efforts: efforts?, max_tokens, description, spawnable, fallbacks })
}

fn route(fields: &Fields<'_>) -> Option<Route> {
    let provider = fields.required("provider", Node::id);
    let model = fields.required("model", Node::id);
    Some(Route { provider: provider?, model: model? })
}

fn fallback(node: &Node<'_>) -> Option<(Route, Option<Id>)> {
    let fields = node.fields(&FALLBACK_KEYS)?;
    let effort = fields.optional("reasoningEffort", Node::effort);
    Some((route(&fields)?, effort))
}

fn description(node: &Node<'_>) -> Option<String> {
    let words = node.words()?;
    if clip(words, MAX_DESCRIPTION_CHARS) == words {
        return Some(one_line(words, MAX_DESCRIPTION_CHARS));
    }
    node.refuse(text!(
        "is too long; use at most {MAX_DESCRIPTION_CHARS} characters",
        "过长；最多 {MAX_DESCRIPTION_CHARS} 个字符"
    ))
}

fn references(node: &Node<'_>, policies: &IndexMap<Id, Node<'_>>) -> Option<Vec<Id>> {
    distinct(node, |item| {
        let id = item.id()?;
        if !policies.contains_key(&id) {
            let shown = one_line(&id, 40);
            item.unknown(&text!("policy {shown}", "策略 {shown}"), &id, policies.keys().map(|id| &**id));
        }
        Some(id)
    })
}

fn distinct<'a>(node: &Node<'a>, read: impl Fn(&Node<'a>) -> Option<Id>) -> Option<Vec<Id>> {
    let mut seen = FxHashSet::default();
    node.list(|item| {
        let id = read(item)?;
        if seen.insert(id.clone()) {
            Some(id)
        } else {
            item.refuse(text!("{id} is listed twice; remove one", "{id} 重复；请删除其中一个"))
        }
    })
}
