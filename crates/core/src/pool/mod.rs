//! The routes that one child may use, checked against what the host can serve, and the way to choose among them.
//!
//! The default pool and every policy's are the same mechanism.

mod adaptive;
mod cheapest;
mod cost;
mod fallback;
mod priority;
mod random;
mod rotation;
mod round_robin;
mod strategy;
#[cfg(test)]
mod tests;

use std::time::Duration;

use self::rotation::Rotation;
pub(crate) use self::strategy::{Candidate, Choice, Step, Strategy, Tries, Wait, WaitReason};
use crate::{
    IndexMap,
    capacity::{Capacity, Target},
    config::{self, PoolConfig, Problem, Row},
    failure::redact,
    protocol::ModelFacts,
    route::Id,
    text::{Text, listed, text},
};

/// How many skipped entries a refusal names.
const SKIPPED_NAMED: usize = 10;

#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) entries: Vec<Entry>,
    pub(crate) strategy: Box<dyn Strategy>,
    pub(crate) failover: bool,
    pub(crate) failover_on: Vec<String>,
    rotation: Rotation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) target: Target,
    pub(crate) weight: u32,
    pub(crate) standby_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoolId {
    Default,
    Policy(usize),
}

/// Every pool. A policy's stays as it was granted, so that an edit moves none of its children.
#[derive(Debug, Default)]
pub(crate) struct Pools {
    default: Option<Pool>,
    /// A warning for each entry of the default pool that the host cannot serve.
    skipped: Vec<Problem>,
    policies: Vec<(PoolConfig, Pool)>,
}

impl Pools {
    pub(crate) fn get(&self, id: PoolId) -> Option<&Pool> {
        match id {
            PoolId::Default => self.default.as_ref(),
            PoolId::Policy(index) => Some(&self.policies[index].1),
        }
    }

    /// Whose turn it is among some `entries` of a pool.
    pub(crate) fn rotate(&mut self, id: PoolId, entries: &[Entry]) -> Option<Target> {
        let pool = match id {
            PoolId::Default => self.default.as_mut()?,
            PoolId::Policy(index) => &mut self.policies[index].1,
        };
        pool.rotation.next(entries)
    }

    /// Builds the default pool anew. Entries that stay keep their turns.
    pub(crate) fn set_default(&mut self, config: Option<&PoolConfig>, capacity: &mut Capacity) {
        let rotation = self.default.take().map_or_default(|pool| pool.rotation);
        let (pool, skipped) = config.map(|config| Pool::resolve(config, capacity)).unzip();
        self.default = pool.map(|pool| Pool { rotation, ..pool });
        self.skipped = skipped.unwrap_or_default();
    }

    /// The pool that all children with this grant share.
    pub(crate) fn of_policy(&mut self, config: PoolConfig, capacity: &mut Capacity) -> PoolId {
        PoolId::Policy(self.policies.iter().position(|(known, _)| *known == config).unwrap_or_else(|| {
            let (pool, _) = Pool::resolve(&config, capacity);
            self.policies.push((config, pool));
            self.policies.len() - 1
        }))
    }

    pub(crate) fn skipped(&self) -> &[Problem] {
        &self.skipped
    }

    /// Why the default pool can take no child, if the host can serve none of its entries.
    pub(crate) fn breakage(&self) -> Option<String> {
        self.default.as_ref().filter(|pool| pool.entries.is_empty())?;
        let skipped: Vec<_> = self.skipped.iter().take(SKIPPED_NAMED).map(Problem::to_string).collect();
        Some(format!("The host can serve no entry of {}:\n{}", Row::Pool, skipped.join("\n")))
    }
}

impl Pool {
    /// A pool, and a warning for each entry that is skipped.
    fn resolve(config: &PoolConfig, capacity: &mut Capacity) -> (Self, Vec<Problem>) {
        let mut entries = IndexMap::<Target, Entry>::default();
        let mut skipped = Vec::new();
        for entry in &config.entries {
            let route = capacity.route(&entry.route);
            let facts = capacity.facts(route);
            if let Some(why) = facts.and_then(|facts| unservable(facts, entry.effort.as_ref())) {
                skipped.push(Problem::warning(entry.path.clone(), text!("is skipped: {}", "已跳过：{}", why)));
                continue;
            }
            let shared =
                || config.effort.clone().filter(|effort| facts.is_none_or(|facts| facts.efforts.contains(effort)));
            let effort = entry.effort.as_ref().map_or_else(shared, config::effort_of);
            let target = capacity.target(&entry.route.at(effort));
            // An entry that is listed twice gets both shares.
            entries.entry(target).or_insert(Entry { target, weight: 0, standby_after: entry.standby_after }).weight +=
                entry.weight;
        }
        let entries: Vec<_> = entries.into_values().collect();
        let strategy: Box<dyn Strategy> = match config.strategy {
            config::Strategy::RoundRobin => Box::new(round_robin::RoundRobin),
            config::Strategy::Random => Box::new(random::Random),
            config::Strategy::Priority => Box::new(priority::Priority),
            config::Strategy::Adaptive => Box::new(adaptive::Adaptive),
            config::Strategy::Cheapest => Box::new(cheapest::Cheapest::new(&entries)),
            config::Strategy::Fallback => Box::new(fallback::Fallback),
        };
        let failover_on = config.failover_on.clone();
        (Self { entries, strategy, failover: config.failover, failover_on, rotation: Rotation::default() }, skipped)
    }

    /// The pool of a request that cannot move.
    pub(crate) fn only(target: Target) -> Self {
        Self {
            entries: vec![Entry { target, weight: 1, standby_after: None }],
            strategy: Box::new(fallback::Fallback),
            failover: false,
            failover_on: Vec::new(),
            rotation: Rotation::default(),
        }
    }

    /// A target's entry, or else its route's at another effort.
    pub(crate) fn entry(&self, target: Target) -> Option<Entry> {
        Some(self.entries[self.position(target)?])
    }

    /// The position of that entry.
    pub(crate) fn position(&self, target: Target) -> Option<usize> {
        let exact = self.entries.iter().position(|entry| entry.target == target);
        exact.or_else(|| self.entries.iter().position(|entry| entry.target.route == target.route))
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
    let effort = config::effort_of(written?).filter(|effort| !facts.efforts.contains(effort))?;
    let offered = listed(facts.efforts.iter().map(|effort| &**effort).chain(["default"]));
    Some(text!(
        "{route} has no effort {effort}; use one of: {offered}",
        "{route} 不支持推理等级 {effort}；可用的有：{offered}"
    ))
}
