//! The `yardmaster` row.

use std::time::Duration;

use super::{
    Budget, Plan, Reading, Server, prices,
    reader::{Fields, Node},
};
use crate::{IndexMap, prices::PriceConfig, route::Id};

const KEYS: [&str; 8] =
    ["providers", "silenceTimeoutMs", "maxWaitMs", "maxResetWaitMs", "currency", "prices", "budgets", "store"];
const PROVIDER_KEYS: [&str; 4] = ["maxConcurrent", "requestsPerMinute", "silenceTimeoutMs", "plan"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limits {
    pub(crate) providers: IndexMap<Id, ProviderLimits>,
    /// By provider.
    pub(crate) plans: IndexMap<Id, Plan>,
    pub(crate) silence: Duration,
    pub(crate) max_wait: Duration,
    pub(crate) max_reset_wait: Duration,
    pub(crate) prices: PriceConfig,
    pub(crate) budgets: Vec<Budget>,
    pub(crate) store: Option<Server>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ProviderLimits {
    pub(crate) max_concurrent: Option<u32>,
    pub(crate) per_minute: Option<u32>,
    pub(crate) silence: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            providers: IndexMap::default(),
            plans: IndexMap::default(),
            silence: Duration::from_secs(300),
            max_wait: Duration::from_mins(1),
            max_reset_wait: Duration::from_hours(1),
            prices: PriceConfig::default(),
            budgets: Vec::new(),
            store: None,
        }
    }
}

impl Limits {
    pub(crate) fn read(json: &str) -> Reading<Self> {
        Reading::of(json, |node| Some(Self::from_fields(&node.fields(&KEYS)?)))
    }

    fn from_fields(row: &Fields<'_>) -> Self {
        let defaults = Self::default();
        let providers = row.optional("providers", Node::named).unwrap_or_default();
        let prices = prices::read(row);
        // A price that is mistyped has a problem of its own, and is not also missing.
        let has_price = |budget: &Budget| row.at("prices").has_errors() || prices.may_price(|it| budget.covers(it));
        let providers: Vec<_> =
            providers.into_iter().filter_map(|(id, node)| Some((id, node.fields(&PROVIDER_KEYS)?))).collect();
        let plan = |id: &Id, fields: &Fields<'_>| fields.optional("plan", |node| Plan::read(node, id, has_price));
        Self {
            providers: providers.iter().map(|(id, fields)| (id.clone(), provider(fields))).collect(),
            plans: providers.iter().filter_map(|(id, fields)| Some((id.clone(), plan(id, fields)?))).collect(),
            silence: row.optional("silenceTimeoutMs", |node| node.millis(1)).unwrap_or(defaults.silence),
            max_wait: row.optional("maxWaitMs", |node| node.millis(0)).unwrap_or(defaults.max_wait),
            max_reset_wait: row.optional("maxResetWaitMs", |node| node.millis(0)).unwrap_or(defaults.max_reset_wait),
            budgets: row.optional("budgets", |node| node.list(|it| Budget::read(it, has_price))).unwrap_or_default(),
            store: row.optional("store", Server::read),
            prices,
        }
    }
}

fn provider(fields: &Fields<'_>) -> ProviderLimits {
    ProviderLimits {
        max_concurrent: fields.optional("maxConcurrent", Node::count),
        per_minute: fields.optional("requestsPerMinute", Node::count),
        silence: fields.optional("silenceTimeoutMs", |node| node.millis(1)),
    }
}
