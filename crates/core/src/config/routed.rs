//! The `routed-subagent` row.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{
    MAX_ITEMS, Reading,
    entry::{Draft, ENTRY_KEYS, EntryConfig},
    pool::{STRATEGIES, Strategy},
    reader::{Fields, Node},
};
use crate::{
    IndexMap,
    route::Id,
    text::{clip, one_line, text},
};

const KEYS: [&str; 5] = ["toolName", "enableRunInBackground", "maxDepth", "rootModels", "models"];
const POLICY_KEYS: [&str; 9] = [
    "routes",
    "strategy",
    "provider",
    "model",
    "reasoningEfforts",
    "maxTokens",
    "description",
    "spawnableModels",
    "fallbacks",
];
const FALLBACK_KEYS: [&str; 3] = ["provider", "model", "reasoningEffort"];
const MAX_DESCRIPTION_CHARS: usize = 500;
/// Tools that the host adds to an agent later, so that they cannot be seen to collide.
const RESERVED_TOOLS: [&str; 2] = ["run_code", "structured_output"];
pub(super) const DEFAULT_TOOL_NAME: &str = "routed_subagent";
pub(super) const DEFAULT_BACKGROUND: bool = true;
pub(super) const DEFAULT_MAX_DEPTH: u64 = 1;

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
    /// Never empty: its `routes`, or its one route and then its `fallbacks`.
    pub(crate) entries: Vec<EntryConfig>,
    pub(crate) strategy: Strategy,
    /// Never empty.
    pub(crate) efforts: Vec<Id>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) description: Option<String>,
    pub(crate) spawnable: Vec<Id>,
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
        let tool_name = row.optional("toolName", tool_name).unwrap_or_else(|| DEFAULT_TOOL_NAME.into());
        let background = row.optional("enableRunInBackground", Node::flag).unwrap_or(DEFAULT_BACKGROUND);
        let max_depth = row.optional("maxDepth", Node::positive).unwrap_or(DEFAULT_MAX_DEPTH);
        let named = row.optional("models", Node::named).unwrap_or_default();
        let policies: IndexMap<_, _> =
            named.iter().filter_map(|(id, node)| Some((id.clone(), policy(node, &named)?))).collect();
        let roots = row.get("rootModels").filter(|roots| !roots.is_empty_list());
        if named.is_empty() {
            row.at("models")
                .warn(text!("is empty, so no tool is offered; add a policy", "为空，因此不会提供工具；请添加策略"));
            roots?.warn(text!(
                "names policies that do not exist; add or remove them",
                "所列策略均不存在；请添加这些策略，或将其移除"
            ));
            return None;
        }
        let Some(roots) = roots else {
            row.at("rootModels").warn(text!(
                "is empty, so no tool is offered; choose the policies that the main agent may use",
                "为空，因此不会提供工具；请选择主智能体可用的策略"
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
        let routes: FxHashSet<_> =
            policies.values().flat_map(|policy| &policy.entries).map(|entry| &entry.route).collect();
        if routes.len() > MAX_ITEMS {
            return row
                .at("models")
                .refuse(text!("names too many routes; keep at most {MAX_ITEMS}", "路由过多；最多 {MAX_ITEMS} 条"));
        }
        for id in too_deep_to_delegate(&roots, &policies, max_depth) {
            let node = &named[id];
            node.at_path([node.path(), vec!["spawnableModels".into()]].concat()).warn(text!(
                "has no effect, since at maxDepth {max_depth} this policy's children may not delegate; raise maxDepth",
                "不起作用：maxDepth 为 {max_depth} 时，此策略的子智能体不能继续委派；请调高 maxDepth"
            ));
        }
        let digest = FxBuildHasher.hash_one((&tool_name, background, max_depth, &roots, policies.as_slice()));
        Some(Self { tool_name, background, max_depth, roots, policies, revision: format!("{digest:x}").into() })
    }
}

/// The policies that list others to delegate to, but whose children only ever run at the greatest depth.
fn too_deep_to_delegate<'a>(roots: &[Id], policies: &'a IndexMap<Id, Policy>, max_depth: u64) -> Vec<&'a Id> {
    // Breadth first, so that each policy gets the least depth at which it can run.
    let mut depths: IndexMap<&Id, u64> = roots.iter().map(|id| (id, 1)).collect();
    let mut next = 0;
    while let Some((&id, &depth)) = depths.get_index(next) {
        for spawnable in policies.get(id).iter().flat_map(|policy| &policy.spawnable) {
            depths.entry(spawnable).or_insert(depth + 1);
        }
        next += 1;
    }
    let delegating = policies.iter().filter(|(_, policy)| !policy.spawnable.is_empty()).map(|(id, _)| id);
    delegating.filter(|id| depths.get(id).unwrap_or(&1) >= &max_depth).collect()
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
    let pool = match fields.get("routes").filter(|routes| !routes.is_empty_list()) {
        Some(routes) => routes_as_pool(&fields, &routes),
        None => route_with_fallbacks(&fields),
    };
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
    let (entries, strategy) = pool?;
    Some(Policy { entries, strategy, efforts: efforts?, max_tokens, description, spawnable })
}

fn routes_as_pool(policy: &Fields<'_>, routes: &Node<'_>) -> Option<(Vec<EntryConfig>, Strategy)> {
    for other in ["model", "fallbacks"].iter().filter_map(|key| policy.get(key)).filter(|node| !node.is_empty_list()) {
        other.refuse::<()>(text!(
            "cannot be used with routes; list every route there",
            "不能与 routes 同时使用；请把所有路由都列在 routes 中"
        ));
    }
    let provider = policy.optional("provider", Node::id);
    let strategy = policy.optional("strategy", |node| node.choice(&STRATEGIES)).unwrap_or(STRATEGIES[0].1);
    Some((routes.list(|node| placed(node, Draft::read(node, &ENTRY_KEYS)?, provider.as_ref()))?, strategy))
}

fn route_with_fallbacks(policy: &Fields<'_>) -> Option<(Vec<EntryConfig>, Strategy)> {
    if let Some(strategy) = policy.get("strategy") {
        strategy.refuse::<()>(text!(
            "needs routes; list the policy's routes there, or remove it",
            "需与 routes 同时使用；请在 routes 中列出路由，或删除此项"
        ));
    }
    let provider = policy.optional("provider", Node::id);
    let own = policy
        .required("model", Node::id)
        .and_then(|model| placed(&policy.node, Draft::new(&policy.node, model), provider.as_ref()));
    let fallback = |node: &Node<'_>| placed(node, Draft::read(node, &FALLBACK_KEYS)?, None);
    let fallbacks = policy.optional("fallbacks", |node| node.list(fallback)).unwrap_or_default();
    Some((std::iter::once(own?).chain(fallbacks).collect(), Strategy::Fallback))
}

fn placed(node: &Node<'_>, draft: Draft, provider: Option<&Id>) -> Option<EntryConfig> {
    draft.place(provider).map_or_else(
        |path| {
            node.at_path([path, vec!["provider".into()]].concat())
                .refuse(text!("is required; add it", "为必填项；请补上"))
        },
        Some,
    )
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
