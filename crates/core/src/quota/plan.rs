//! A provider's subscription: the windows that are counted here, and those that are read from it.

use super::{
    gauge::Gauge,
    meter::{Level, Meter, Present},
};
use crate::{config::Plan, route::Id};

#[derive(Debug)]
pub(super) struct PlanState {
    /// The share of each window that children leave to a main agent.
    reserve: f64,
    pub(super) counted: Vec<Meter>,
    pub(super) gauge: Option<Gauge>,
}

impl PlanState {
    /// Takes over the last reading from the state `before` an edit.
    pub(super) fn new(provider: &Id, plan: &Plan, before: Option<Self>) -> Self {
        Self {
            reserve: plan.reserve / 100.0,
            counted: plan.windows.iter().map(|window| Meter::new("plan", window.clone())).collect(),
            gauge: plan.usage.map(|_| before.and_then(|state| state.gauge).unwrap_or_else(|| Gauge::new(provider))),
        }
    }

    pub(super) fn meters(&self) -> impl Iterator<Item = &Meter> {
        self.counted.iter().chain(self.gauge.iter().flat_map(Gauge::meters))
    }

    pub(super) fn reserve(&self, main_agent: bool) -> f64 {
        if main_agent { self.reserve } else { 0.0 }
    }

    /// Each window's level, and its meter unless it is read from the provider.
    pub(super) fn levels<'a>(
        &'a self,
        main_agent: bool,
        present: Present<'a>,
    ) -> impl Iterator<Item = (Option<&'a Meter>, Level)> {
        let reserve = self.reserve(main_agent);
        let counted = self.counted.iter();
        let read = self.gauge.iter().flat_map(move |gauge| gauge.levels(reserve, present));
        let counted =
            counted.map(move |meter| (Some(meter), meter.level("", 0.0, reserve * meter.budget.limit, present)));
        counted.chain(read.map(|level| (None, level)))
    }
}
