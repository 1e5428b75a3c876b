//! What the ledger says was spent under each budget.
//!
//! Counters start when a budget is first set. The ledger also has what was spent before that, by hosts without the
//! budget, and by releases that kept no counters. Neither can be above the truth, so the higher one is believed.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{Amount, DayTotal, Total};
use crate::{
    config::{Budget, Per},
    real,
    route::{Id, Route},
};

/// A session, or a stretch of the calendar named by its first day.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Scope {
    Session(Id),
    From(Date),
}

#[derive(Debug, Default)]
pub(super) struct Recorded {
    /// Tokens and cost by day and by session. Kept whole so that an edit of the budgets can count it again.
    totals: FxHashMap<(Scope, Route), Amount>,
    /// By each budget's position, in its unit.
    used: FxHashMap<(Scope, usize), f64>,
}

impl Recorded {
    pub(super) fn used(&self, index: usize, budget: &Budget, session: &Id, today: Date) -> f64 {
        let scope = match budget.per {
            Per::Session => Scope::Session(session.clone()),
            Per::Calendar(period) => Scope::From(period.first_day(today)),
            Per::FromFirstUse(_) | Per::Sliding(_) => return 0.0,
        };
        self.used.get(&(scope, index)).copied().unwrap_or(0.0)
    }

    pub(super) fn add(&mut self, budgets: &[Budget], route: &Route, session: &Id, today: Date, amount: Amount) {
        for scope in [Scope::Session(session.clone()), Scope::From(today)] {
            self.insert(budgets, scope, route.clone(), amount.tokens, amount.cost);
        }
    }

    pub(super) fn replace(&mut self, budgets: &[Budget], days: &[DayTotal], sessions: &[Total<Id>]) {
        *self = Self::default();
        for total in days {
            self.insert(budgets, Scope::From(total.scope), total.route(), real(total.tokens), total.cost);
        }
        for total in sessions {
            self.insert(budgets, Scope::Session(total.scope.clone()), total.route(), real(total.tokens), total.cost);
        }
    }

    pub(super) fn recount(&mut self, budgets: &[Budget]) {
        for ((scope, route), amount) in std::mem::take(self).totals {
            self.insert(budgets, scope, route, amount.tokens, amount.cost);
        }
    }

    pub(super) fn forget(&mut self, session: &Id) {
        let gone = Scope::Session(session.clone());
        self.totals.retain(|(scope, _), _| *scope != gone);
        self.used.retain(|(scope, _), _| *scope != gone);
    }

    /// Requests are left out, since the ledger's totals of them include those that were refused.
    fn insert(&mut self, budgets: &[Budget], scope: Scope, route: Route, tokens: f64, cost: f64) {
        let amount = Amount { tokens, cost, ..Amount::default() };
        for (index, budget) in budgets.iter().enumerate().filter(|(_, budget)| budget.covers(&route)) {
            let window = match (&scope, budget.per) {
                (Scope::Session(_), Per::Session) => scope.clone(),
                (Scope::From(day), Per::Calendar(period)) => Scope::From(period.first_day(*day)),
                _ => continue,
            };
            *self.used.entry((window, index)).or_default() += amount.of(budget.unit);
        }
        let total = self.totals.entry((scope, route)).or_default();
        total.tokens += tokens;
        total.cost += cost;
    }
}
