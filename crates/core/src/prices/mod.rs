//! The price of each route: the owner's, or else the built-in one in the owner's currency.
//!
//! A subscription's route has a price too, which says what its tokens are worth. No money is paid for them.

mod peak;
mod table;
mod tariff;

use std::{cell::RefCell, rc::Rc};

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use ts_rs::TS;

use self::table::Table;
pub use self::tariff::{Currency, Price};
pub(crate) use self::{
    peak::{MINUTES_A_DAY, Peak, WEEKDAYS, Zones},
    tariff::Tariff,
};
use crate::{
    IndexMap,
    route::{Id, Route},
    time::Instant,
};

/// The keys `currency` and `prices`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PriceConfig {
    pub(crate) currency: Option<Currency>,
    pub(crate) own: IndexMap<Route, Rc<Tariff>>,
}

impl PriceConfig {
    /// Whether some route that is `covered` has a price, or may turn out to have a built-in one.
    pub(crate) fn may_price(&self, covered: impl FnMut(&Route) -> bool) -> bool {
        self.currency.is_some() || self.own.keys().any(covered)
    }
}

/// The prices in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PriceList {
    /// None if the owner has not said.
    pub currency: Option<Currency>,
    /// The day of the built-in prices, if they are in use.
    #[ts(type = "string | null")]
    pub table_date: Option<Date>,
    /// Each configured route.
    pub routes: Vec<RoutePrice>,
}

/// The price in force on one route.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RoutePrice {
    /// Which.
    pub route: Route,
    /// None if it has no price.
    pub source: Option<PriceSource>,
    /// Whether a plan pays for it, so that `rates` only say what its tokens are worth.
    pub subscription: bool,
    /// For a short prompt, now.
    pub rates: Option<Price>,
    /// None if the price is the same at all hours.
    pub period: Option<PricePeriod>,
    /// When the period ends.
    pub until: Option<Instant>,
}

/// Who set a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PriceSource {
    /// The key `prices`.
    Owner,
    /// The table that the key `currency` turns on.
    BuiltIn,
}

/// Which of a route's two prices is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PricePeriod {
    /// The higher.
    Peak,
    /// The lower.
    OffPeak,
}

#[derive(Debug, Default)]
pub(crate) struct Prices {
    config: PriceConfig,
    /// Providers whose `plan` is a subscription.
    subscriptions: FxHashSet<Id>,
    /// Base URLs, by provider.
    addresses: FxHashMap<Id, String>,
    table: Option<Table>,
    /// What `table` has said so far.
    built_in: RefCell<FxHashMap<Route, Option<Rc<Tariff>>>>,
}

impl Prices {
    pub(crate) fn configure(&mut self, config: &PriceConfig, subscriptions: impl Iterator<Item = Id>) {
        if config.currency != self.config.currency {
            self.table = config.currency.and_then(Table::load);
            self.built_in.take();
        }
        self.config = config.clone();
        self.subscriptions = subscriptions.collect();
    }

    pub(crate) fn currency(&self) -> Option<Currency> {
        self.config.currency
    }

    /// Takes the providers' base URLs, which say whose built-in prices apply.
    pub(crate) fn locate(&mut self, addresses: impl Iterator<Item = (Id, String)>) {
        self.addresses = addresses.collect();
        self.built_in.take();
    }

    /// Whether a route with no price may yet get a built-in one, once its provider's address is known.
    pub(crate) fn awaits_addresses(&self) -> bool {
        self.table.is_some() && self.addresses.is_empty()
    }

    pub(crate) fn tariff(&self, route: &Route) -> Option<Rc<Tariff>> {
        self.config.own.get(route).cloned().or_else(|| {
            let table = self.table.as_ref()?;
            let look_up = || table.tariff(route, self.addresses.get(&route.provider).map(String::as_str)).map(Rc::new);
            self.built_in.borrow_mut().entry(route.clone()).or_insert_with(look_up).clone()
        })
    }

    pub(crate) fn price(&self, route: &Route, prompt_tokens: u64, at: Instant) -> Option<Price> {
        Some(self.tariff(route)?.at(prompt_tokens, at))
    }

    /// Whether a plan pays for the route: its provider says so or, short of an owner's price, its address does.
    pub(crate) fn is_subscription(&self, route: &Route) -> bool {
        let by_address = || Some(self.table.as_ref()?.is_subscription(self.addresses.get(&route.provider)?));
        self.subscriptions.contains(&route.provider)
            || (by_address() == Some(true) && !self.config.own.contains_key(route))
    }

    pub(crate) fn list(&self, routes: impl IntoIterator<Item = Route>, now: Instant) -> PriceList {
        let in_force = |route: Route| {
            let tariff = self.tariff(&route);
            let peak = tariff.as_ref().and_then(|tariff| tariff.off_peak.as_ref()).map(|(_, peak)| peak);
            let source = if self.config.own.contains_key(&route) { PriceSource::Owner } else { PriceSource::BuiltIn };
            RoutePrice {
                source: tariff.is_some().then_some(source),
                subscription: self.is_subscription(&route),
                rates: tariff.as_ref().map(|tariff| tariff.at(0, now)),
                period: peak.map(|peak| if peak.holds(now) { PricePeriod::Peak } else { PricePeriod::OffPeak }),
                until: peak.and_then(|peak| peak.next_change(now)),
                route,
            }
        };
        PriceList {
            currency: self.config.currency,
            table_date: self.table.as_ref().map(|table| table.date),
            routes: routes.into_iter().map(in_force).collect(),
        }
    }
}

#[cfg(test)]
mod tests;
