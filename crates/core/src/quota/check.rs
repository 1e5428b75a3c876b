//! Whether a child's request may go to a route, and if not, why and until when.

use super::{Quota, Rates, Usage, meter::Level};
use crate::{
    config::{Budget, Per, Unit},
    route::{Id, Route},
    text::{Text, text},
    time::Instant,
};

/// A child's request, as far as quotas care.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spender<'a> {
    pub(crate) route: &'a Route,
    /// The session of the main agent above the child.
    pub(crate) session: &'a Id,
    pub(crate) rates: Rates,
    /// Whether a main agent uses the route's provider, and so is left its reserve.
    pub(crate) main_agent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Allowed,
    /// All that is left of a budget, by its position, or else of the plan, is reserved by requests that may return some.
    Wait(Option<usize>),
    Barred(Bar),
}

/// What keeps children off a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bar {
    pub(crate) cause: Cause,
    /// When it lifts by itself.
    pub(crate) until: Option<Instant>,
}

/// Those that concern a budget hold its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Spent(usize),
    /// The budget counts money, and the route has no price.
    Unpriced(usize),
    /// The budget outlasts the session, and what other hosts and earlier runs have spent cannot be read.
    Unknown(usize),
    /// The budget names something that the host does not have, and may have been meant for the route.
    Misspelt(usize),
    /// A window of the provider's plan is used up.
    PlanSpent,
    /// The rest of a window is the main agent's.
    Reserve,
    NoBalance,
}

impl Quota {
    /// Of several bars, the one that lasts longest is given.
    pub(crate) fn check(&self, spender: Spender<'_>, now: Instant) -> Verdict {
        let Spender { route, session, rates, main_agent } = spender;
        let lasting = |cause| Verdict::Barred(Bar { cause, until: None });
        if let Some(index) = self.slips.suspect(route) {
            return lasting(Cause::Misspelt(index));
        }
        let mut verdict = Verdict::Allowed;
        let mut weigh = |level: Level, cause| {
            let until = level.resets_at.map(|time| self.calendar.instant(time));
            let end = |until: Option<Instant>| until.unwrap_or(Instant::NEVER);
            verdict = match verdict {
                Verdict::Barred(bar) if end(bar.until) >= end(until) => verdict,
                _ if level.is_spent() => Verdict::Barred(Bar { cause, until }),
                Verdict::Allowed if level.is_taken() => {
                    Verdict::Wait(if let Cause::Spent(index) = cause { Some(index) } else { None })
                }
                _ => verdict,
            };
        };
        for (index, budget) in self.budgets_over(route, rates) {
            if budget.unit == Unit::Cost && rates.cost(Usage::default()).is_none() {
                return lasting(Cause::Unpriced(index));
            }
            if self.is_unknown(budget) {
                return lasting(Cause::Unknown(index));
            }
            weigh(self.budget_level(index, session, now), Cause::Spent(index));
        }
        if let Some(plan) = self.plans.get(&route.provider) {
            let time = self.calendar.clock(now);
            if !rates.is_free() && plan.gauge.as_ref().is_some_and(|gauge| gauge.is_empty_balance(time)) {
                return lasting(Cause::NoBalance);
            }
            for (_, level) in plan.levels(main_agent, self.present(now)) {
                let cause = if level.used < level.size { Cause::Reserve } else { Cause::PlanSpent };
                weigh(level, cause);
            }
        }
        verdict
    }

    /// A spent budget over every route, which also stops children whose routes are not known.
    pub(crate) fn bar_on_all(&self, session: &Id, now: Instant) -> Option<Bar> {
        let general = self.budgets.iter().enumerate().filter(|(_, it)| it.provider.is_none() && it.model.is_none());
        let mut levels = general.map(|(index, _)| (index, self.budget_level(index, session, now)));
        let (index, level) = levels.find(|(_, level)| level.is_spent())?;
        Some(Bar { cause: Cause::Spent(index), until: level.resets_at.map(|time| self.calendar.instant(time)) })
    }

    /// The budgets that a request on `route` draws on, with their positions. A subscription draws no money.
    pub(super) fn budgets_over(&self, route: &Route, rates: Rates) -> impl Iterator<Item = (usize, &Budget)> {
        let draws = move |budget: &Budget| budget.covers(route) && !(budget.unit == Unit::Cost && rates.subscription);
        self.budgets.iter().enumerate().filter(move |(_, budget)| draws(budget))
    }

    /// Whether the budget at a position counts requests on `route`.
    pub(crate) fn budget_covers(&self, index: usize, route: &Route) -> bool {
        self.budgets[index].covers(route)
    }

    pub(super) fn is_unknown(&self, budget: &Budget) -> bool {
        budget.per != Per::Session && (self.ledger_fault.is_some() || self.store_fault.is_some())
    }

    pub(crate) fn explain(&self, bar: Bar) -> Text {
        let name = |index: usize| self.budgets[index].name();
        let resets = || match bar.until.map(|at| self.calendar.show(at)) {
            Some(at) => text!("; it resets at {at}", "；将于 {at} 重置"),
            None => Text::default(),
        };
        match bar.cause {
            Cause::Spent(index) => {
                let renews = self.renews(&self.budgets[index], bar.until);
                text!("the budget of {} is spent; {}", "{}的预算已用尽；{}", name(index), renews)
            }
            Cause::Unpriced(index) => text!(
                "it has no price, so the budget of {} cannot count it; add it under prices",
                "该路由未定价，{}的预算无法计入；请在 prices 中添加价格",
                name(index)
            ),
            Cause::Misspelt(index) => text!(
                "the budget of {} looks misspelt and may be meant for it; mend budgets[{index}]",
                "{}的预算疑似拼写有误，可能本应涵盖该路由；请修正 budgets[{index}]",
                name(index)
            ),
            Cause::Unknown(index) if self.ledger_fault.is_some() => text!(
                "the budget of {} cannot be kept while the ledger is out of use",
                "账本不可用，无法执行{}的预算",
                name(index)
            ),
            Cause::Unknown(index) => text!(
                "the budget of {} cannot be kept while the store is out of reach",
                "共享存储无法连接，无法执行{}的预算",
                name(index)
            ),
            Cause::PlanSpent => text!("a window of its plan is used up{}", "套餐的一个窗口已用尽{}", resets()),
            Cause::Reserve => text!(
                "the rest of its plan's window is kept for the main agent (plan.reserve){}",
                "套餐窗口的剩余额度留给主智能体（plan.reserve）{}",
                resets()
            ),
            Cause::NoBalance => text!(
                "its provider reports no balance; top it up, or price a free model at 0",
                "提供商报告余额已用尽；请充值，免费模型请将价格设为 0"
            ),
        }
    }

    pub(super) fn renews(&self, budget: &Budget, at: Option<Instant>) -> Text {
        match at.map(|at| self.calendar.show(at)) {
            Some(at) => text!("it renews at {at}", "将于 {at} 重置"),
            None if budget.per == Per::Session => text!("it renews with a new session", "新建会话后重置"),
            None => text!("raise it to go on", "如需继续请提高预算"),
        }
    }
}
