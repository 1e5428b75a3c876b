//! The built-in prices of one currency, as `cargo xtask build` writes them.

use std::{collections::BTreeMap, rc::Rc};

use jiff::civil::Date;
use serde::Deserialize;

use super::{Currency, Peak, Price, Tariff};
use crate::{data, route::Route};

#[derive(Debug, Deserialize)]
pub(super) struct Table {
    pub(super) date: Date,
    /// Addresses that only serve subscribers, without their scheme.
    subscriptions: Vec<String>,
    vendors: Vec<Vendor>,
}

#[derive(Debug, Deserialize)]
struct Vendor {
    hosts: Vec<String>,
    /// The ids that providers of this vendor usually have.
    providers: Vec<String>,
    peak: Option<VendorPeak>,
    /// By name, in lower case.
    models: BTreeMap<String, Model>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VendorPeak {
    hours_east: i8,
    weekday_hours: Vec<(u32, u32)>,
    holidays: Vec<Date>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model {
    price: Price,
    off_peak: Option<Price>,
    #[serde(default)]
    tiers: Vec<(u64, Price)>,
}

impl Table {
    pub(super) fn load(currency: Currency) -> Option<Self> {
        data::load(&format!("prices-{currency}"))
    }

    /// The vendor is known by the provider's address or, behind a proxy, by its id.
    pub(super) fn tariff(&self, route: &Route, address: Option<&str>) -> Option<Tariff> {
        let host = address.and_then(|address| without_scheme(address).split('/').next());
        let by_host = self.vendors.iter().find(|vendor| vendor.hosts.iter().any(|own| Some(own.as_str()) == host));
        let is_named = |vendor: &&Vendor| vendor.providers.iter().any(|id| id.eq_ignore_ascii_case(&route.provider));
        let vendor = by_host.or_else(|| self.vendors.iter().find(is_named))?;

        // Names match whole, so that a new model never inherits the price of an older one.
        let name = route.model.to_lowercase();
        let model = vendor.models.get(&name).or_else(|| vendor.models.get(without_date(&name)?))?;
        let peak = vendor.peak.as_ref().map(|peak| {
            Rc::new(Peak { holidays: peak.holidays.clone(), ..Peak::on_weekdays(&peak.weekday_hours, peak.hours_east) })
        });
        Some(Tariff { price: model.price, off_peak: model.off_peak.zip(peak), tiers: model.tiers.clone() })
    }

    pub(super) fn is_subscription(&self, address: &str) -> bool {
        self.subscriptions.iter().any(|start| without_scheme(address).starts_with(start))
    }
}

fn without_scheme(address: &str) -> &str {
    address.split_once("://").map_or(address, |(_, rest)| rest)
}

/// The model that `name` is a dated snapshot of, as in `gpt-5-2025-08-07` and `claude-opus-4-1-20250805`.
fn without_date(name: &str) -> Option<&str> {
    name.match_indices('-').find(|(at, _)| name[at + 1..].parse::<Date>().is_ok()).map(|(at, _)| &name[..at])
}
