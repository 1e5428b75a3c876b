//! A store in memory. It keeps the contract that the real back ends are tested against, and can be made to fail.

use std::collections::BTreeMap;

use yardmaster_core::{Exchange, Id, Instant, Reply, Update};

type Key = (Id, String);

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) version: u64,
    hosts: BTreeMap<Id, Last>,
    /// Each with its version.
    entries: BTreeMap<Key, (String, u64)>,
}

/// A host's last update.
#[derive(Default)]
struct Last {
    number: u64,
    acknowledged: u64,
    adds: BTreeMap<Key, f64>,
    lease: Option<String>,
    at: u64,
}

impl Store {
    pub(crate) fn exchange(&mut self, request: &Exchange, now: u64) -> Reply {
        let number = self.hosts.get(&request.host).map_or(0, |last| last.number);
        if number < request.acknowledged && !request.update.as_ref().is_some_and(|update| update.restores) {
            return Reply::Forgotten;
        }
        if let Some(update) = request.update.as_ref().filter(|update| update.number > number) {
            self.apply(request, update, now);
        }
        let others =
            self.hosts.iter().filter(|(host, last)| **host != request.host && now - last.at < request.lease_ms);
        let is_asked = |topic: &Id, version| request.cursors.iter().any(|it| it.topic == *topic && it.since < version);
        let entries = self.entries.iter().filter(|((topic, _), (_, version))| is_asked(topic, *version));
        Reply::Done {
            now: Instant::from_millis(now),
            version: self.version,
            leases: others.filter_map(|(host, last)| Some((host.clone(), last.lease.clone()?))).collect(),
            entries: entries.map(|((topic, key), (value, _))| (topic.clone(), key.clone(), value.clone())).collect(),
        }
    }

    /// The sum of the counters of budgets.
    pub(crate) fn booked(&self) -> f64 {
        let counters = self.entries.iter().filter(|((topic, _), _)| topic.contains("budget"));
        counters.map(|(_, (value, _))| value.parse::<f64>().unwrap()).sum()
    }

    fn apply(&mut self, request: &Exchange, update: &Update, now: u64) {
        let last = self.hosts.remove(&request.host).unwrap_or_default();
        let held = last.lease.filter(|_| now - last.at < request.lease_ms);
        if update.floors.len() + update.adds.len() + update.puts.len() > 0 || update.lease != held {
            self.version = now.max(self.version + 1);
        }
        let mut change = |key: Key, change: &dyn Fn(f64) -> f64| {
            let count = self.entries.get(&key).map_or(0.0, |(value, _)| value.parse().unwrap());
            self.entries.insert(key, (change(count).to_string(), self.version));
        };
        for floor in &update.floors {
            change((floor.topic.clone(), floor.key.clone()), &|count| count.max(floor.value));
        }
        let adds: BTreeMap<_, _> =
            update.adds.iter().map(|add| ((add.topic.clone(), add.key.clone()), add.value)).collect();
        for (key, amount) in &adds {
            let added = last.adds.get(key).filter(|_| last.acknowledged == request.acknowledged).unwrap_or(&0.0);
            change(key.clone(), &|count| count + amount - added);
        }
        for put in &update.puts {
            self.entries.insert((put.topic.clone(), put.key.clone()), (put.value.clone(), self.version));
        }
        let last = Last {
            number: update.number,
            acknowledged: request.acknowledged,
            adds,
            lease: update.lease.clone(),
            at: now,
        };
        self.hosts.insert(request.host.clone(), last);
    }
}
