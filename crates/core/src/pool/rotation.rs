//! Smooth weighted round-robin: entries take turns by weight, evenly interleaved.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Entry;
use crate::capacity::Target;

#[derive(Debug, Default)]
pub(super) struct Rotation {
    credit: FxHashMap<Target, i64>,
}

impl Rotation {
    /// Whose turn it is among `entries`. Those left out keep their place.
    pub(super) fn next(&mut self, entries: &[Entry]) -> Option<Target> {
        let mut earn = |entry: &Entry| {
            let credit = self.credit.entry(entry.target).or_default();
            *credit += i64::from(entry.weight);
            Reverse(*credit)
        };
        let chosen = entries.iter().min_by_key(|entry| earn(entry))?.target;
        *self.credit.entry(chosen).or_default() -= entries.iter().map(|entry| i64::from(entry.weight)).sum::<i64>();
        Some(chosen)
    }
}
