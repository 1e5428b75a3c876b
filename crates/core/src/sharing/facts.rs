//! What one host has learned and the others may use, such as a rest or a limit. The last to write a fact wins.

use std::{collections::BTreeMap, mem, time::Duration};

use super::exchange::{Cursor, Entry};
use crate::time::millis;

pub(super) const TOPIC: &str = "facts";
/// Longer than a holiday, yet what is known of a provider does not hold for ever.
const KEPT: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Default)]
pub(super) struct Facts {
    known: BTreeMap<String, String>,
    unsent: BTreeMap<String, String>,
    sent: BTreeMap<String, String>,
    version: u64,
}

impl Facts {
    pub(super) fn put(&mut self, key: String, value: String) {
        if self.known.insert(key.clone(), value.clone()).as_ref() != Some(&value) {
            self.unsent.insert(key, value);
        }
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub(super) fn cursor(&self) -> Cursor {
        Cursor { topic: TOPIC.into(), since: self.version }
    }

    /// All that is not yet acknowledged.
    pub(super) fn send(&mut self) -> Vec<Entry<String>> {
        self.sent.append(&mut self.unsent);
        let entry = |(key, value)| Entry { topic: TOPIC.into(), key, value, keep_ms: millis(KEPT) };
        self.sent.clone().into_iter().map(entry).collect()
    }

    /// Takes the store's answer, and returns the facts in it that are news.
    pub(super) fn read(&mut self, version: u64, mut facts: Vec<(String, String)>) -> Vec<(String, String)> {
        self.version = version;
        let sent = mem::take(&mut self.sent);
        facts.retain(|(key, value)| {
            !self.unsent.contains_key(key) && sent.get(key) != Some(value) && self.known.get(key) != Some(value)
        });
        self.known.extend(facts.iter().cloned());
        facts
    }

    /// Has all that is known sent to a store that has lost it.
    pub(super) fn restore(&mut self) {
        (self.unsent, self.version) = (self.known.clone(), 0);
    }
}
