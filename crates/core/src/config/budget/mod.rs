//! Budgets and subscriptions. A plan's window is a budget on one provider that the main agent also draws on.

use std::time::Duration;

use super::reader::{Fields, Node};
use crate::{
    real,
    route::{Id, Route},
    text::{Text, text},
    time::{DAY, Period},
};

const BUDGET_KEYS: [&str; 7] = ["per", "tokens", "cost", "requests", "sliding", "provider", "model"];
const PLAN_KEYS: [&str; 3] = ["usage", "windows", "reserve"];
const WINDOW_KEYS: [&str; 5] = ["every", "tokens", "cost", "requests", "sliding"];
const UNITS: [(&str, Unit); 3] = [("requests", Unit::Requests), ("tokens", Unit::Tokens), ("cost", Unit::Cost)];
const NAMED_SPANS: [(&str, Per); 4] = [
    ("session", Per::Session),
    ("day", Per::Calendar(Period::Day)),
    ("week", Per::Calendar(Period::Week)),
    ("month", Per::Calendar(Period::Month)),
];
const USAGE_SOURCES: [(&str, UsageSource); 7] = [
    ("kimi", UsageSource::Kimi),
    ("glm", UsageSource::Glm),
    ("minimax", UsageSource::Minimax),
    ("opencode", UsageSource::Opencode),
    ("deepseek", UsageSource::Deepseek),
    ("moonshot", UsageSource::Moonshot),
    ("openrouter", UsageSource::Openrouter),
];
const SHORTEST_WINDOW: Duration = Duration::from_secs(1);
const LONGEST_WINDOW: Duration = DAY.saturating_mul(366);

/// So much of one unit in each window of time, on some routes or all.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Budget {
    pub(crate) per: Per,
    pub(crate) unit: Unit,
    pub(crate) limit: f64,
    pub(crate) provider: Option<Id>,
    pub(crate) model: Option<Id>,
}

/// How long what is spent counts against a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Per {
    /// For one main agent's session, with all its descendants.
    Session,
    Calendar(Period),
    /// Until the window that its first request opened has run its length.
    FromFirstUse(Duration),
    /// For so long after each request.
    Sliding(Duration),
}

/// What a window counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Requests,
    /// Tokens of every kind.
    Tokens,
    /// Money, in the currency of the prices.
    Cost,
    /// The measure of a plan whose windows are read from its provider.
    Credits,
}

/// What is known of a provider's subscription or balance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub(crate) usage: Option<UsageSource>,
    pub(crate) windows: Vec<Budget>,
    /// The percent of each window that children leave to a main agent.
    pub(crate) reserve: f64,
}

/// A provider's way of telling what is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UsageSource {
    Kimi,
    Glm,
    Minimax,
    Opencode,
    Deepseek,
    Moonshot,
    Openrouter,
}

impl Budget {
    /// Either key may also hold a whole route, as `provider/model`.
    pub(crate) fn covers(&self, route: &Route) -> bool {
        let is_route = |id: &str| id.split_once('/') == Some((&route.provider, &route.model));
        self.provider.as_ref().is_none_or(|id| *id == route.provider || is_route(id))
            && self.model.as_ref().is_none_or(|id| *id == route.model || is_route(id))
    }

    /// Reads an item of `budgets`. `has_price` says whether any route under a budget can be priced.
    pub(super) fn read(node: &Node<'_>, has_price: impl Fn(&Self) -> bool) -> Option<Self> {
        let fields = node.fields(&BUDGET_KEYS)?;
        let per = per(&fields, "per", &NAMED_SPANS);
        let provider = fields.optional("provider", Node::id);
        let model = fields.optional("model", Node::id);
        let (unit, limit) = size(&fields)?;
        Self { per: per?, unit, limit, provider, model }.priced(&fields, has_price)
    }

    fn priced(self, fields: &Fields<'_>, has_price: impl Fn(&Self) -> bool) -> Option<Self> {
        if self.unit != Unit::Cost || has_price(&self) {
            return Some(self);
        }
        fields.at("cost").refuse(text!(
            "no route under it has a price; add one under prices, or count tokens or requests",
            "其涵盖的路由均未定价；请在 prices 中添加价格，或改用 tokens 或 requests"
        ))
    }

    /// Such as `5000 tokens per day on kimi`.
    pub(crate) fn name(&self) -> Text {
        let limit = self.limit;
        let amount = match self.unit {
            Unit::Requests => text!("{limit} requests", "{limit} 次请求"),
            Unit::Tokens => text!("{limit} tokens", "{limit} token "),
            Unit::Cost => text!("{limit} in cost", "{limit} 费用"),
            Unit::Credits => text!("{limit} credits", "{limit} 积分"),
        };
        self.on_its_routes(&text!("{0} {1}", "{1} {0}", amount, self.per.words()))
    }

    /// Such as `Tokens per day on kimi`.
    pub(crate) fn title(&self) -> Text {
        let counted = match self.unit {
            Unit::Requests => text!("Requests", "请求数"),
            Unit::Tokens => text!("Tokens", " Token 数"),
            Unit::Cost => text!("Cost", "费用"),
            Unit::Credits => text!("Usage", "用量"),
        };
        self.on_its_routes(&text!("{0} {1}", "{1}的{0}", counted, self.per.words()))
    }

    fn on_its_routes(&self, words: &Text) -> Text {
        let covered: Vec<&str> = [&self.provider, &self.model].into_iter().flatten().map(|id| &**id).collect();
        match covered.join("/").as_str() {
            "" => words.clone(),
            covered => text!("{} on {covered}", "{covered} {}", words),
        }
    }
}

impl Per {
    pub(crate) fn period(self) -> Option<Period> {
        if let Self::Calendar(period) = self { Some(period) } else { None }
    }

    fn words(self) -> Text {
        match self {
            Self::Session => text!("per session", "每个会话"),
            Self::Calendar(Period::Day) => text!("per day", "每天"),
            Self::Calendar(Period::Week) => text!("per week", "每周"),
            Self::Calendar(Period::Month) => text!("per month", "每月"),
            Self::FromFirstUse(length) => text!("per {}", "每 {}", spelt(length)),
            Self::Sliding(length) => text!("in any {}", "任意 {}内", spelt(length)),
        }
    }
}

/// A window's length as it might have been written, such as `5h` or `1d 12h`.
fn spelt(length: Duration) -> Text {
    let seconds = length.as_secs();
    let units = [("d", "天"), ("h", "小时"), ("m", "分钟"), ("s", "秒")];
    let counts = [seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60];
    let parts = counts.into_iter().zip(units).filter(|(count, _)| *count > 0);
    Text::join(parts.map(|(count, (en, zh))| text!("{count}{en}", "{count} {zh}")), " ", " ")
}

impl Plan {
    pub(crate) const DEFAULT_RESERVE: f64 = 10.0;

    pub(super) fn read(node: &Node<'_>, provider: &Id, has_price: impl Fn(&Budget) -> bool) -> Option<Self> {
        let fields = node.fields(&PLAN_KEYS)?;
        let window = |node: &Node<'_>| {
            let fields = node.fields(&WINDOW_KEYS)?;
            let (per, size) = (per(&fields, "every", &NAMED_SPANS[1..]), size(&fields));
            let (unit, limit) = size?;
            Budget { per: per?, unit, limit, provider: Some(provider.clone()), model: None }.priced(&fields, &has_price)
        };
        let plan = Self {
            usage: fields.optional("usage", |node| node.choice(&USAGE_SOURCES)),
            windows: fields.optional("windows", |node| node.list(window)).unwrap_or_default(),
            reserve: fields.optional("reserve", Node::percent).unwrap_or(Self::DEFAULT_RESERVE),
        };
        if fields.get("usage").is_none() && fields.get("windows").is_none_or(|windows| windows.is_empty_list()) {
            node.warn(text!(
                "has neither usage nor windows, so it limits nothing; add one",
                "未设置 usage 或 windows，因此不起作用；请添加其一"
            ));
        }
        Some(plan)
    }

    /// Whether its requests are paid for in advance, and not one by one.
    pub(crate) fn is_subscription(&self) -> bool {
        self.usage.map_or(!self.windows.is_empty(), |source| !source.is_balance())
    }
}

impl UsageSource {
    /// Whether it tells of money left, and not of windows.
    pub(crate) fn is_balance(self) -> bool {
        matches!(self, Self::Deepseek | Self::Moonshot | Self::Openrouter)
    }
}

/// Reads `key`, which holds one of the `named` spans or a duration, together with `sliding`.
fn per(fields: &Fields<'_>, key: &str, named: &[(&str, Per)]) -> Option<Per> {
    let per = fields.required(key, |node| {
        if node.starts_with_digit() {
            node.duration(SHORTEST_WINDOW..=LONGEST_WINDOW).map(Per::FromFirstUse)
        } else {
            node.choice(named)
        }
    });
    match (per, fields.optional("sliding", Node::flag)) {
        (Some(Per::FromFirstUse(length)), Some(true)) => Some(Per::Sliding(length)),
        (Some(Per::Calendar(period)), Some(true)) => Some(Per::Sliding(period.usual_length())),
        (Some(Per::Session), Some(true)) => fields.at("sliding").refuse(text!(
            "a session cannot slide; remove it, or give per a duration such as 5h",
            "会话预算不能滑动；请删除此项，或将 per 设为 5h 之类的时长"
        )),
        (per, _) => per,
    }
}

fn size(fields: &Fields<'_>) -> Option<(Unit, f64)> {
    let given: Vec<_> = UNITS.into_iter().filter_map(|(key, unit)| Some((unit, fields.get(key)?))).collect();
    match given.as_slice() {
        [(Unit::Cost, node)] => Some((Unit::Cost, node.amount()?)),
        [(unit, node)] => Some((*unit, real(node.positive()?))),
        [] => fields.node.refuse(text!(
            "has no size; add one of requests, tokens and cost",
            "未设置额度；请添加 requests、tokens、cost 之一"
        )),
        _ => fields.node.refuse(text!(
            "sets more than one of requests, tokens and cost; give each its own item of the list",
            "同时设置了 requests、tokens、cost 中的多项；请各自单列一项"
        )),
    }
}

#[cfg(test)]
mod tests;
