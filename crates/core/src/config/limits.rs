//! The `yardmaster` row.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use super::{
    MAX_ITEMS, Reading, nearest,
    reader::{Fields, Node},
};
use crate::{
    IndexMap,
    route::{Id, Route},
    text::text,
    time::Period,
};

const KEYS: [&str; 5] = ["providers", "silenceTimeoutMs", "maxWaitMs", "prices", "budgets"];
const PROVIDER_KEYS: [&str; 3] = ["maxConcurrent", "requestsPerMinute", "silenceTimeoutMs"];
const PRICE_KEYS: [&str; 4] = ["input", "output", "cacheRead", "cacheWrite"];
const BUDGET_KEYS: [&str; 5] = ["per", "tokens", "cost", "provider", "model"];
const SPANS: [(&str, Per); 4] =
    [("session", Per::Session), ("day", Per::Day), ("week", Per::Week), ("month", Per::Month)];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limits {
    pub(crate) providers: IndexMap<Id, ProviderLimits>,
    pub(crate) silence: Duration,
    pub(crate) max_wait: Duration,
    pub(crate) prices: IndexMap<Route, Price>,
    pub(crate) budgets: Vec<Budget>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ProviderLimits {
    pub(crate) max_concurrent: Option<u32>,
    pub(crate) per_minute: Option<u32>,
    pub(crate) silence: Option<Duration>,
}

/// Per million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Price {
    pub(crate) input: f64,
    pub(crate) output: f64,
    pub(crate) cache_read: f64,
    pub(crate) cache_write: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Budget {
    pub(crate) per: Per,
    pub(crate) unit: Unit,
    pub(crate) limit: f64,
    pub(crate) provider: Option<Id>,
    pub(crate) model: Option<Id>,
}

/// How long a budget lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// One main agent's session, with all its descendants.
    Session,
    /// A local day.
    Day,
    /// A local week, from Monday.
    Week,
    /// A local month.
    Month,
}

/// What a budget counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Tokens of every kind.
    Tokens,
    /// Money, in the currency of the prices.
    Cost,
}

impl Per {
    pub(crate) fn period(self) -> Option<Period> {
        match self {
            Self::Session => None,
            Self::Day => Some(Period::Day),
            Self::Week => Some(Period::Week),
            Self::Month => Some(Period::Month),
        }
    }
}

impl Budget {
    pub(crate) fn covers(&self, route: &Route) -> bool {
        self.provider.as_ref().is_none_or(|provider| *provider == route.provider)
            && self.model.as_ref().is_none_or(|model| *model == route.model)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            providers: IndexMap::default(),
            silence: Duration::from_secs(300),
            max_wait: Duration::from_secs(60),
            prices: IndexMap::default(),
            budgets: Vec::new(),
        }
    }
}

impl Limits {
    pub(crate) fn read(json: &str) -> Reading<Self> {
        Reading::of(json, |node| Some(Self::from_fields(&node.fields(&KEYS)?)))
    }

    /// Whether an invalid row may have been meant to set budgets, which must then not be overrun by accident.
    pub(crate) fn may_have_budgets(json: &str) -> bool {
        let Ok(row) = serde_json::from_str::<Map<String, Value>>(json) else { return true };
        let is_set = |value: &Value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty);
        row.iter().any(|(key, value)| is_set(value) && nearest(key, KEYS.into_iter()) == Some("budgets"))
    }

    fn from_fields(row: &Fields<'_>) -> Self {
        let defaults = Self::default();
        let providers = row.optional("providers", Node::named).unwrap_or_default();
        let prices = row.optional("prices", prices).unwrap_or_default();
        Self {
            providers: providers.into_iter().filter_map(|(id, node)| Some((id, provider(&node)?))).collect(),
            silence: row.optional("silenceTimeoutMs", |node| node.millis(1)).unwrap_or(defaults.silence),
            max_wait: row.optional("maxWaitMs", |node| node.millis(0)).unwrap_or(defaults.max_wait),
            budgets: row.optional("budgets", |node| node.list(|item| budget(item, &prices))).unwrap_or_default(),
            prices,
        }
    }
}

fn provider(node: &Node<'_>) -> Option<ProviderLimits> {
    let fields = node.fields(&PROVIDER_KEYS)?;
    Some(ProviderLimits {
        max_concurrent: fields.optional("maxConcurrent", Node::count),
        per_minute: fields.optional("requestsPerMinute", Node::count),
        silence: fields.optional("silenceTimeoutMs", |node| node.millis(1)),
    })
}

fn prices(node: &Node<'_>) -> Option<IndexMap<Route, Price>> {
    let mut prices = IndexMap::default();
    for (provider, models) in node.named()? {
        for (model, node) in models.named().unwrap_or_default() {
            prices.extend(price(&node).map(|price| (Route { provider: provider.clone(), model }, price)));
        }
        if prices.len() > MAX_ITEMS {
            return node.refuse(text!(
                "prices too many routes; keep at most {MAX_ITEMS}",
                "定价的路由过多；最多 {MAX_ITEMS} 条"
            ));
        }
    }
    Some(prices)
}

fn price(node: &Node<'_>) -> Option<Price> {
    let fields = node.fields(&PRICE_KEYS)?;
    let [input, output] = ["input", "output"].map(|key| fields.required(key, Node::amount));
    let [cache_read, cache_write] = ["cacheRead", "cacheWrite"].map(|key| fields.optional(key, Node::amount).or(input));
    Some(Price { input: input?, output: output?, cache_read: cache_read?, cache_write: cache_write? })
}

fn budget(node: &Node<'_>, prices: &IndexMap<Route, Price>) -> Option<Budget> {
    let fields = node.fields(&BUDGET_KEYS)?;
    let per = fields.required("per", |node| node.choice(&SPANS));
    let provider = fields.optional("provider", Node::id);
    let model = fields.optional("model", Node::id);
    let (unit, limit) = match (fields.get("tokens"), fields.get("cost")) {
        (Some(tokens), None) => (Unit::Tokens, crate::real(tokens.positive()?)),
        (None, Some(cost)) => (Unit::Cost, cost.amount()?),
        _ => {
            return node.refuse(text!(
                "must set either tokens or cost, and not both",
                "须设置 tokens 或 cost，且只能设置其一"
            ));
        }
    };
    let budget = Budget { per: per?, unit, limit, provider, model };
    if unit == Unit::Cost && !prices.keys().any(|route| budget.covers(route)) {
        return fields.at("cost").refuse(text!(
            "no route under this budget has a price; add one under prices, or budget tokens",
            "此预算涵盖的路由均未定价；请在 prices 中添加价格，或改用 tokens 预算"
        ));
    }
    Some(budget)
}
