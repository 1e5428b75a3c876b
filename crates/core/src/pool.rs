//! The routes that one child may use, checked against what the host can serve.

use std::{cmp::Reverse, time::Duration};

use rustc_hash::FxHashMap;

use crate::{
    config::{PoolConfig, Problem, Strategy},
    failure::redact,
    network::{LaneId, Network},
    protocol::ModelFacts,
    route::{Id, Selection},
    text::{Text, listed, text},
};

#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) entries: Vec<Entry>,
    pub(crate) strategy: Strategy,
    pub(crate) failover: bool,
    pub(crate) failover_on: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) lane: LaneId,
    pub(crate) weight: u32,
    pub(crate) standby_after: Option<Duration>,
}

impl Pool {
    /// The default pool, and a warning for each entry that is skipped.
    pub(crate) fn resolve(config: &PoolConfig, network: &mut Network) -> (Self, Vec<Problem>) {
        let mut entries = crate::IndexMap::<LaneId, Entry>::default();
        let mut skipped = Vec::new();
        for entry in &config.entries {
            let route = network.route(&entry.route);
            let facts = network[route].facts.as_ref();
            if let Some(why) = facts.and_then(|facts| unservable(facts, entry.effort.as_ref())) {
                skipped.push(Problem::warning(entry.path.clone(), text!("is skipped: {}", "已跳过：{}", why)));
                continue;
            }
            let shared =
                || config.effort.clone().filter(|effort| facts.is_none_or(|facts| facts.efforts.contains(effort)));
            let effort = entry.effort.as_ref().map_or_else(shared, crate::config::effort_of);
            let lane = network.lane(&entry.route.at(effort));
            // An entry that is listed twice gets both shares.
            entries.entry(lane).or_insert(Entry { lane, weight: 0, standby_after: entry.standby_after }).weight +=
                entry.weight;
        }
        let strategy = config.strategy;
        let failover = config.failover;
        let failover_on = config.failover_on.clone();
        (Self { entries: entries.into_values().collect(), strategy, failover, failover_on }, skipped)
    }

    /// A policy's route, followed by its fallbacks.
    pub(crate) fn of_policy(selections: &[Selection], network: &mut Network) -> Self {
        let entry = |selection| Entry { lane: network.lane(selection), weight: 1, standby_after: None };
        Self {
            entries: selections.iter().map(entry).collect(),
            strategy: Strategy::Fallback,
            failover: true,
            failover_on: Vec::new(),
        }
    }

    pub(crate) fn position(&self, lane: LaneId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.lane == lane)
    }
}

/// Smooth weighted round-robin: entries take turns by weight, evenly interleaved.
#[derive(Debug, Default)]
pub(crate) struct Rotation {
    credit: FxHashMap<LaneId, i64>,
}

impl Rotation {
    /// Whose turn it is among `entries`. Those left out keep their place.
    pub(crate) fn next(&mut self, entries: &[Entry]) -> Option<LaneId> {
        let mut earn = |entry: &Entry| {
            let credit = self.credit.entry(entry.lane).or_default();
            *credit += i64::from(entry.weight);
            Reverse(*credit)
        };
        let chosen = entries.iter().min_by_key(|entry| earn(entry))?.lane;
        *self.credit.entry(chosen).or_default() -= entries.iter().map(|entry| i64::from(entry.weight)).sum::<i64>();
        Some(chosen)
    }
}

/// Why the host cannot serve a route at the effort that was written, if it cannot.
pub(crate) fn unservable(facts: &ModelFacts, written: Option<&Id>) -> Option<Text> {
    let route = &facts.route;
    if let Some(error) = &facts.error {
        let error = redact(error);
        return Some(text!(
            "the host cannot serve {route} ({error}); install the provider or mend the id",
            "宿主无法提供 {route}（{error}）；请安装该提供商或修正 ID"
        ));
    }
    let effort = crate::config::effort_of(written?).filter(|effort| !facts.efforts.contains(effort))?;
    let offered = listed(facts.efforts.iter().map(|effort| &**effort).chain(["default"]));
    Some(text!(
        "{route} has no effort {effort}; use one of: {offered}",
        "{route} 不支持推理等级 {effort}；可用的有：{offered}"
    ))
}
