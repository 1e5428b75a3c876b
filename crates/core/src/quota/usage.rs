//! What a request uses, and what that comes to in each unit that a window may count.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    config::{Price, Unit},
    real,
};

/// The tokens of a request, by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// Prompt tokens that were not read from or written to a cache.
    pub input_tokens: u64,
    /// Tokens of the answer, reasoning included.
    pub output_tokens: u64,
    /// Prompt tokens read from a cache.
    pub cache_read_tokens: u64,
    /// Prompt tokens written to a cache.
    pub cache_write_tokens: u64,
}

impl Usage {
    pub(crate) fn prompt(self) -> u64 {
        self.input_tokens.saturating_add(self.cache_read_tokens).saturating_add(self.cache_write_tokens)
    }

    pub(crate) fn total(self) -> u64 {
        self.prompt().saturating_add(self.output_tokens)
    }
}

impl Price {
    pub(crate) fn of(&self, usage: Usage) -> f64 {
        let Usage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = usage;
        let prompt = real(input_tokens) * self.input
            + real(cache_read_tokens) * self.cache_read
            + real(cache_write_tokens) * self.cache_write;
        (prompt + real(output_tokens) * self.output) / 1e6
    }
}

/// What tokens are worth on a route at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rates {
    pub(crate) price: Option<Price>,
    /// Whether the route is paid for in advance. Its price then counts only against its plan's own windows.
    pub(crate) subscription: bool,
    /// How a plan that is read from its provider weighs tokens. Without it, each request is one credit.
    pub(crate) credits: Option<Price>,
}

/// One request in every unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub(crate) requests: f64,
    pub(crate) tokens: f64,
    pub(crate) cost: f64,
    pub(crate) credits: f64,
}

impl Rates {
    /// What a request draws from a plan's windows.
    pub(crate) fn amount(&self, usage: Usage) -> Amount {
        Amount {
            requests: 1.0,
            tokens: real(usage.total()),
            cost: self.price.map_or(0.0, |price| price.of(usage)),
            credits: self.credits.map_or(1.0, |weights| weights.of(usage)),
        }
    }

    /// What a request draws from budgets, which count only money that is paid for it.
    pub(super) fn billed(&self, usage: Usage) -> Amount {
        Amount { cost: self.cost(usage).unwrap_or(0.0), ..self.amount(usage) }
    }

    /// The money that a request costs, if that is known.
    pub(crate) fn cost(&self, usage: Usage) -> Option<f64> {
        if self.subscription { Some(0.0) } else { self.price.map(|price| price.of(usage)) }
    }

    pub(super) fn is_free(&self) -> bool {
        self.cost(Usage { input_tokens: 1, output_tokens: 1, ..Usage::default() }) == Some(0.0)
    }
}

impl Amount {
    pub(crate) fn of(self, unit: Unit) -> f64 {
        match unit {
            Unit::Requests => self.requests,
            Unit::Tokens => self.tokens,
            Unit::Cost => self.cost,
            Unit::Credits => self.credits,
        }
    }
}
