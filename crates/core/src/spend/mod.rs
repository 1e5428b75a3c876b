//! What children have used, and which budgets that has spent.

mod ledger;
mod slips;

use std::ops;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

pub use self::ledger::{DayTotal, Ending, LedgerQuery, LedgerState, RequestRow, SharedRest, Total};
pub use self::slips::InstalledProvider;
pub(crate) use self::slips::Slips;
use crate::{
    config::{Budget, Per, Price, Unit},
    network::{Network, RouteId},
    protocol::Usage,
    real,
    route::Id,
    text::{Text, text},
    time::{Calendar, Instant},
};

pub(crate) const WARNING_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub(crate) tokens: u64,
    pub(crate) cost: f64,
}

impl ops::AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        self.tokens += more.tokens;
        self.cost += more.cost;
    }
}

impl Price {
    pub(crate) fn of(&self, usage: Usage) -> f64 {
        let Usage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = usage;
        let prompt = real(input_tokens) * self.input
            + real(cache_read_tokens) * self.cache_read
            + real(cache_write_tokens) * self.cache_write;
        (prompt + real(output_tokens) * self.output) / 1e6
    }
}

/// A session, or a stretch of the calendar named by its first day.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Scope {
    Session(Id),
    From(Date),
}

/// Why a budget keeps requests off a route. Each holds the budget's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bar {
    Spent(usize),
    /// It counts money, and the route has no price.
    Unpriced(usize),
    /// It outlasts the session, and the ledger cannot say what was used.
    Unknown(usize),
    /// It names something that the host does not have, and may have been meant for the route.
    Misspelt(usize),
}

#[derive(Debug)]
pub(crate) struct Spend {
    pub(crate) calendar: Calendar,
    /// Why the ledger is out of use.
    pub(crate) ledger_fault: Option<String>,
    pub(crate) slips: Slips,
    /// By day and by session. Kept whole so that an edit of the budgets can count it again.
    usage: FxHashMap<(Scope, RouteId), Amount>,
    /// By budget, in each budget's unit.
    used: FxHashMap<(Scope, usize), f64>,
}

impl Spend {
    pub(crate) fn new(calendar: Calendar) -> Self {
        Self {
            calendar,
            ledger_fault: None,
            slips: Slips::default(),
            usage: FxHashMap::default(),
            used: FxHashMap::default(),
        }
    }

    /// How much of the budget at `index` has gone.
    pub(crate) fn used(&self, network: &Network, index: usize, session: &Id, now: Instant) -> f64 {
        let scope = network.limits().budgets[index].per.period().map_or_else(
            || Scope::Session(session.clone()),
            |period| Scope::From(period.first_day(self.calendar.day(now))),
        );
        self.used.get(&(scope, index)).copied().unwrap_or(0.0)
    }

    /// The first budget that keeps a child of `session` off `route`.
    pub(crate) fn bar(&self, network: &Network, route: RouteId, session: &Id, now: Instant) -> Option<Bar> {
        if let Some(index) = self.slips.suspect(network.route_name(route)) {
            return Some(Bar::Misspelt(index));
        }
        network[route].budgets.iter().find_map(|&index| {
            let budget = &network.limits().budgets[index];
            if budget.unit == Unit::Cost && network[route].price.is_none() {
                Some(Bar::Unpriced(index))
            } else if budget.per != Per::Session && self.ledger_fault.is_some() {
                Some(Bar::Unknown(index))
            } else {
                (self.used(network, index, session, now) >= budget.limit).then_some(Bar::Spent(index))
            }
        })
    }

    pub(crate) fn renewal(&self, budget: &Budget, now: Instant) -> Option<Instant> {
        budget.per.period().map(|period| self.calendar.renewal(period, now))
    }

    /// When a bar goes away by itself.
    pub(crate) fn lifts_at(&self, network: &Network, bar: Bar, now: Instant) -> Option<Instant> {
        match bar {
            Bar::Spent(index) => self.renewal(&network.limits().budgets[index], now),
            Bar::Unpriced(_) | Bar::Unknown(_) | Bar::Misspelt(_) => None,
        }
    }

    pub(crate) fn explain(&self, network: &Network, bar: Bar, now: Instant) -> Text {
        let (Bar::Spent(index) | Bar::Unpriced(index) | Bar::Unknown(index) | Bar::Misspelt(index)) = bar;
        let budget = &network.limits().budgets[index];
        let name = budget.name();
        match bar {
            Bar::Spent(_) => {
                text!("the budget of {} is spent; {}", "{}的预算已用尽；{}", name, self.renews(budget, now))
            }
            Bar::Unpriced(_) => text!(
                "it has no price, so the budget of {} cannot count it; add it under prices",
                "该路由未定价，{}的预算无法计入；请在 prices 中添加价格",
                name
            ),
            Bar::Misspelt(_) => text!(
                "the budget of {} looks misspelt and may be meant for it; mend budgets[{index}]",
                "{}的预算疑似拼写有误，可能本应涵盖该路由；请修正 budgets[{index}]",
                name
            ),
            Bar::Unknown(_) => text!(
                "the budget of {} cannot be kept while the ledger is out of use",
                "账本不可用，无法执行{}的预算",
                name
            ),
        }
    }

    pub(crate) fn renews(&self, budget: &Budget, now: Instant) -> Text {
        match self.renewal(budget, now).map(|at| self.calendar.show(at)) {
            Some(at) => text!("it renews at {at}", "将于 {at} 重置"),
            None => text!("it renews with a new session", "新建会话后重置"),
        }
    }

    /// Counts a request, and returns a warning for each budget that it takes past 80%.
    pub(crate) fn charge(
        &mut self,
        network: &Network,
        route: RouteId,
        session: &Id,
        amount: Amount,
        now: Instant,
    ) -> Vec<String> {
        if network.limits().budgets.is_empty() {
            return Vec::new();
        }
        for scope in [Scope::Session(session.clone()), Scope::From(self.calendar.day(now))] {
            count(&mut self.used, network, &scope, route, amount);
            *self.usage.entry((scope, route)).or_default() += amount;
        }
        let warning = |&index: &usize| {
            let budget = &network.limits().budgets[index];
            let (used, mark) = (self.used(network, index, session, now), WARNING_SHARE * budget.limit);
            (used >= mark && used - budget.measure(amount) < mark)
                .then(|| format!("80% of the budget of {} is used; {}", budget.name(), self.renews(budget, now)))
        };
        network[route].budgets.iter().filter_map(warning).collect()
    }

    /// Replaces what is known of usage with what the ledger holds.
    pub(crate) fn replace(&mut self, network: &mut Network, days: &[DayTotal], sessions: &[Total<Id>]) {
        let days = days.iter().map(|total| (Scope::From(total.scope), total.route(), total.tokens, total.cost));
        let sessions =
            sessions.iter().map(|total| (Scope::Session(total.scope.clone()), total.route(), total.tokens, total.cost));
        self.usage.clear();
        for (scope, route, tokens, cost) in days.chain(sessions) {
            *self.usage.entry((scope, network.route(&route))).or_default() += Amount { tokens, cost };
        }
        self.recount(network);
    }

    /// Counts all usage again, under budgets that may have changed.
    pub(crate) fn recount(&mut self, network: &Network) {
        self.used.clear();
        for ((scope, route), amount) in &self.usage {
            count(&mut self.used, network, scope, *route, *amount);
        }
    }

    pub(crate) fn forget(&mut self, session: &Id) {
        let gone = Scope::Session(session.clone());
        self.usage.retain(|(scope, _), _| *scope != gone);
        self.used.retain(|(scope, _), _| *scope != gone);
    }
}

/// Adds the usage of one day or session to each budget that covers it.
fn count(used: &mut FxHashMap<(Scope, usize), f64>, network: &Network, scope: &Scope, route: RouteId, amount: Amount) {
    for &index in &network[route].budgets {
        let budget = &network.limits().budgets[index];
        let scope = match (scope, budget.per.period()) {
            (Scope::Session(_), None) => scope.clone(),
            (Scope::From(day), Some(period)) => Scope::From(period.first_day(*day)),
            _ => continue,
        };
        *used.entry((scope, index)).or_default() += budget.measure(amount);
    }
}

impl Budget {
    fn measure(&self, amount: Amount) -> f64 {
        match self.unit {
            Unit::Tokens => real(amount.tokens),
            Unit::Cost => amount.cost,
        }
    }

    /// Such as `5000 tokens per day on kimi`.
    pub(crate) fn name(&self) -> Text {
        let limit = self.limit;
        let amount = match self.unit {
            Unit::Tokens => text!("{limit} tokens", "{limit} token "),
            Unit::Cost => text!("{limit} in cost", "{limit} 费用"),
        };
        let per = match self.per {
            Per::Session => text!("session", "个会话"),
            Per::Day => text!("day", "天"),
            Per::Week => text!("week", "周"),
            Per::Month => text!("month", "月"),
        };
        let covered: Vec<&str> = [&self.provider, &self.model].into_iter().flatten().map(|id| &**id).collect();
        match covered.join("/").as_str() {
            "" => text!("{0} per {1}", "每{1} {0}", amount, per),
            covered => text!("{0} per {1} on {covered}", "{covered} 每{1} {0}", amount, per),
        }
    }
}
