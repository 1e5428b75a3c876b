//! Windows as strategies and people see them. Reading one changes nothing.

use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;

use super::{Quota, meter::Level};
use crate::{
    config::{Budget, Per, Unit},
    route::Id,
    text::{Text, text},
    time::Instant,
};

/// One window of a plan, in its own unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) unit: Unit,
    pub(crate) size: f64,
    pub(crate) used: f64,
    /// What children may still take: neither the reserve nor what requests in flight hold.
    pub(crate) left: f64,
    pub(crate) length: Option<Duration>,
    pub(crate) sliding: bool,
    /// None if it has not been opened.
    pub(crate) resets_at: Option<Instant>,
    /// When children will have to stop at the pace so far, if that is before it resets.
    pub(crate) runs_out_at: Option<Instant>,
}

/// The unit in which a window is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "Unit")]
pub enum ShownUnit {
    /// Requests that a provider accepted.
    Requests,
    /// Tokens of every kind.
    Tokens,
    /// Money, in the currency of the prices.
    Cost,
    /// Hundredths of a window that is read from its provider.
    Percent,
}

impl From<Unit> for ShownUnit {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Requests => Self::Requests,
            Unit::Tokens => Self::Tokens,
            Unit::Cost => Self::Cost,
            Unit::Credits => Self::Percent,
        }
    }
}

/// One budget, or one window of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WindowStatus {
    /// Its unit, span and routes in words.
    pub name: Text,
    /// The one provider that it covers, if it does not cover all.
    pub provider: Option<Id>,
    /// What it counts.
    pub unit: ShownUnit,
    /// What it allows.
    pub limit: f64,
    /// What has gone.
    pub used: f64,
    /// What requests in flight have reserved.
    pub in_flight: f64,
    /// The part that children now leave to a main agent.
    pub kept: f64,
    /// Whether enough has gone to be warned of.
    pub nearly_spent: bool,
    /// Whether `used` may be too low, because the ledger or the store cannot be read.
    pub unknown: bool,
    /// None for a session's budget, and for a window that has not been opened.
    pub renews_at: Option<Instant>,
    /// When children will have to stop at the pace so far, if that is before it renews.
    pub runs_out_at: Option<Instant>,
    /// When it was read from its provider. None if it is only counted.
    pub read_at: Option<Instant>,
}

/// The money that a provider says is left.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BalanceStatus {
    /// The provider.
    pub provider: Id,
    /// How much.
    pub amount: f64,
    /// In what.
    pub currency: Id,
    /// When it said so.
    pub read_at: Instant,
}

impl Quota {
    /// The windows of a provider's plan, given whether a main agent uses it.
    pub(crate) fn windows(&self, provider: &str, main_agent: bool, now: Instant) -> impl Iterator<Item = Window> {
        let plans = self.plans.get(provider).into_iter();
        plans.flat_map(move |plan| plan.levels(main_agent, self.present(now))).map(move |(_, it)| self.window(&it, now))
    }

    pub(crate) fn budget_statuses(&self, session: &Id, now: Instant) -> Vec<WindowStatus> {
        let status = |(index, budget): (usize, &Budget)| WindowStatus {
            unknown: self.is_unknown(budget),
            ..self.status(
                budget.title(),
                budget.provider.clone(),
                &self.budget_level(index, session, now),
                budget.unit.into(),
                now,
            )
        };
        self.budgets.iter().enumerate().map(status).collect()
    }

    /// `main_agent` says whether one uses a provider.
    pub(crate) fn plan_statuses(&self, main_agent: impl Fn(&Id) -> bool, now: Instant) -> Vec<WindowStatus> {
        let mut statuses = Vec::new();
        for (provider, plan) in &self.plans {
            let read_at = plan.gauge.as_ref().map(|gauge| self.calendar.instant(gauge.read_at));
            for (meter, level) in plan.levels(main_agent(provider), self.present(now)) {
                let name = meter.map_or_else(|| read_title(provider, level.length), |meter| meter.budget.title());
                let unit = meter.map_or(ShownUnit::Percent, |meter| meter.budget.unit.into());
                let status = self.status(name, Some(provider.clone()), &level, unit, now);
                statuses.push(WindowStatus { read_at: read_at.filter(|_| meter.is_none()), ..status });
            }
        }
        statuses
    }

    pub(crate) fn balances(&self) -> Vec<BalanceStatus> {
        let gauges = self.plans.iter().filter_map(|(provider, plan)| Some((provider, plan.gauge.as_ref()?)));
        gauges
            .filter_map(|(provider, gauge)| {
                let (balance, read_at) = (gauge.balance.clone()?, self.calendar.instant(gauge.read_at));
                let provider = provider.clone();
                Some(BalanceStatus { provider, amount: balance.amount, currency: balance.currency, read_at })
            })
            .collect()
    }

    fn window(&self, level: &Level, now: Instant) -> Window {
        let Level { unit, size, used, held, kept, length, sliding, .. } = *level;
        let [resets_at, runs_out_at] = [level.resets_at, level.runs_out_at(self.calendar.clock(now))]
            .map(|time| time.map(|time| self.calendar.instant(time)));
        Window { unit, size, used, left: (size - kept - used - held).max(0.0), length, sliding, resets_at, runs_out_at }
    }

    fn status(&self, name: Text, provider: Option<Id>, level: &Level, unit: ShownUnit, now: Instant) -> WindowStatus {
        let shown =
            |amount: f64| if unit == ShownUnit::Percent { (amount / level.size).min(1.0) * 100.0 } else { amount };
        let Window { resets_at, runs_out_at, .. } = self.window(level, now);
        WindowStatus {
            name,
            provider,
            unit,
            limit: shown(level.size),
            used: shown(level.used),
            in_flight: shown(level.held),
            kept: shown(level.kept),
            nearly_spent: level.is_high(),
            unknown: false,
            renews_at: resets_at,
            runs_out_at,
            read_at: None,
        }
    }
}

fn read_title(provider: &Id, length: Option<Duration>) -> Text {
    let Some(length) = length else { return text!("Usage on {provider}", "{provider} 的用量") };
    let provider = Some(provider.clone());
    Budget { per: Per::FromFirstUse(length), unit: Unit::Credits, limit: 0.0, provider, model: None }.title()
}
