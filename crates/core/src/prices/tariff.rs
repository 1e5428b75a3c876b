//! What one route charges, by the hour and by the size of the prompt.

use std::{fmt, rc::Rc};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Peak;
use crate::time::Instant;

/// A currency that has built-in prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    /// The US dollar.
    Usd,
    /// The Chinese yuan.
    Cny,
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a million tokens of each kind cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    /// Prompt tokens that no cache holds.
    pub input: f64,
    /// Tokens of the answer.
    pub output: f64,
    /// Prompt tokens read from a cache.
    pub cache_read: f64,
    /// Prompt tokens written to a cache.
    pub cache_write: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tariff {
    /// At peak hours, or always.
    pub(crate) price: Price,
    pub(crate) off_peak: Option<(Price, Rc<Peak>)>,
    /// Prices for prompts of more than so many tokens, in rising order.
    pub(crate) tiers: Vec<(u64, Price)>,
}

impl Tariff {
    pub(crate) fn at(&self, prompt_tokens: u64, at: Instant) -> Price {
        match (self.tiers.iter().rfind(|(above, _)| prompt_tokens > *above), &self.off_peak) {
            (Some((_, price)), _) => *price,
            (None, Some((price, peak))) if !peak.holds(at) => *price,
            _ => self.price,
        }
    }
}
