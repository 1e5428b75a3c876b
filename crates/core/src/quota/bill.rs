//! What a provider may bill for a request: its own report where that can be believed, and an estimate for the rest.
//!
//! The prompt and the answer are judged apart, since a stream that is cut has often reported one and not the other.

use super::Usage;
use crate::{prompt::tokens_in, whole};

/// No tokenizer packs an answer tighter than this, so a report of fewer tokens has left some out.
const MOST_BYTES_PER_TOKEN: u64 = 8;
/// A report is absurd if it passes its estimate by more than the largest context windows hold.
const MOST_UNSEEN_TOKENS: u64 = 2_000_000;
/// The answer that is expected of a request whose end nobody sees.
const USUAL_ANSWER: u64 = 1000;
/// The answer that a budget keeps room for, unless the request has a lower cap or the route has given a longer one.
const LONG_ANSWER: u64 = 32_768;

/// A request's size, as far as it is known before it is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Estimate {
    pub(crate) prompt_tokens: u64,
    /// The part of the prompt that the route is thought to have cached.
    pub(crate) cached_tokens: u64,
    pub(crate) output_cap: Option<u64>,
}

/// What came back from a request that the provider accepted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Delivery {
    pub(crate) usage: Usage,
    /// UTF-8 bytes of text, reasoning and tool arguments.
    pub(crate) streamed: u64,
    /// Whether the answer reached its end.
    pub(crate) complete: bool,
}

/// The tokens that are booked for a request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bill {
    /// The part that the provider reported, and that is believed.
    pub(crate) reported: Usage,
    /// That and the estimated part.
    pub(crate) usage: Usage,
    /// None if the route has no price.
    pub(crate) cost: Option<f64>,
}

impl Bill {
    pub(crate) fn estimated_tokens(&self) -> u64 {
        self.usage.total() - self.reported.total()
    }
}

impl Estimate {
    /// What the request will probably use.
    pub(crate) fn likely(self) -> Usage {
        self.likely_after(0)
    }

    /// What it will probably use in all, having streamed so many bytes.
    pub(super) fn likely_after(self, streamed: u64) -> Usage {
        Usage { output_tokens: self.capped(whole(tokens_in(streamed).ceil()) + USUAL_ANSWER), ..self.prompt() }
    }

    /// What it uses if the cache is cold and the answer is long.
    pub(super) fn most(self, longest_answer: u64) -> Usage {
        let output_tokens = self.capped(LONG_ANSWER.max(longest_answer));
        Usage { input_tokens: self.prompt_tokens, output_tokens, ..Usage::default() }
    }

    /// The believed part of a report, and the whole of what is booked.
    pub(super) fn reconcile(self, Delivery { usage, streamed, complete }: Delivery) -> (Usage, Usage) {
        let streamed_tokens = whole(tokens_in(streamed).ceil());
        let credible = |reported: u64, estimate: u64| reported <= estimate.saturating_add(MOST_UNSEEN_TOKENS);
        let prompt = if credible(usage.prompt(), self.prompt_tokens) { usage } else { Usage::default() };
        let output_tokens = if credible(usage.output_tokens, streamed_tokens) { usage.output_tokens } else { 0 };
        let reported = Usage { output_tokens, ..prompt };

        let mut booked = reported;
        if reported.prompt() == 0 {
            booked = Usage { output_tokens, ..self.prompt() };
        } else if reported.input_tokens == 0 {
            booked.input_tokens = self.prompt_tokens.saturating_sub(reported.prompt());
        }
        if !complete || output_tokens < streamed.div_ceil(MOST_BYTES_PER_TOKEN) {
            booked.output_tokens = output_tokens.max(streamed_tokens);
        }
        (reported, booked)
    }

    fn prompt(self) -> Usage {
        let cache_read_tokens = self.cached_tokens.min(self.prompt_tokens);
        Usage { input_tokens: self.prompt_tokens - cache_read_tokens, cache_read_tokens, ..Usage::default() }
    }

    fn capped(self, answer: u64) -> u64 {
        self.output_cap.map_or(answer, |cap| cap.min(answer))
    }
}
