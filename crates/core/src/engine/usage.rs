//! Readings of what is left of plans. The driver fetches them when [`Effect::ReadUsage`](crate::Effect) asks.

use super::Engine;
use crate::usage::{UsageAnswer, UsageRequest};

impl Engine {
    /// Notes that a child is about to be delegated, so that a first reading can come before it is placed.
    pub fn expect_work(&mut self) {
        self.capacity.read_usage(true, self.clock.now());
    }

    /// How to ask a provider that has this base URL, if it can be asked.
    pub fn usage_request(&self, provider: &str, base_url: Option<&str>) -> Option<UsageRequest> {
        self.capacity.usage_request(provider, base_url)
    }

    /// Takes an answer for each address of the request.
    pub fn usage_read(&mut self, provider: &str, answers: &[UsageAnswer]) {
        self.capacity.usage_read(provider, answers, self.clock.now());
        self.log_new_problems();
    }
}
