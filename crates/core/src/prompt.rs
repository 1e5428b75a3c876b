//! The size of a child's prompt, and how much of it a provider has cached.

use std::time::Duration;

use crate::{
    network::RouteId,
    protocol::{Prompt, Usage},
    real,
    time::Instant,
};

const BYTES_PER_TOKEN: f64 = 4.0;
const READING_PER_SECOND: f64 = 5000.0;
/// How long most providers keep an unused prompt cache.
const CACHE_LIFE: Duration = Duration::from_secs(5 * 60);

/// A rough count of the tokens in so many bytes of text.
pub(crate) fn tokens_in(bytes: u64) -> f64 {
    real(bytes) / BYTES_PER_TOKEN
}

/// The seconds that a provider usually needs for so many tokens that it has not cached.
pub(crate) fn reading_time(tokens: f64) -> f64 {
    tokens / READING_PER_SECOND
}

/// What a route has to read for a request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) tokens: f64,
    pub(crate) uncached: f64,
}

impl Size {
    /// Whether a request of the `other` size says something about one of this size.
    pub(crate) fn is_within_reach_of(self, other: Self) -> bool {
        self.tokens <= 2.0 * other.tokens && self.uncached <= 2.0 * other.uncached + 2000.0
    }
}

/// A child's history, as far as routing cares.
#[derive(Debug, Default)]
pub(crate) struct History {
    prompt: Prompt,
    /// The first prompt is mostly the system prompt and tools, which siblings keep cached everywhere.
    shared_bytes: Option<u64>,
    last: Option<Answer>,
}

#[derive(Debug)]
struct Answer {
    route: RouteId,
    at: Instant,
    prompt_bytes: u64,
    usage: Usage,
}

impl History {
    pub(crate) fn grew_to(&mut self, prompt: Prompt) {
        self.prompt = prompt;
        self.shared_bytes.get_or_insert(prompt.bytes);
    }

    pub(crate) fn answered(&mut self, route: RouteId, usage: Usage, at: Instant) {
        self.last = Some(Answer { route, at, prompt_bytes: self.prompt.bytes, usage });
    }

    /// Whether it has never been sent.
    pub(crate) fn is_new(&self) -> bool {
        self.shared_bytes.is_none()
    }

    pub(crate) fn has_images(&self) -> bool {
        self.prompt.images
    }

    /// The route that gave the last answer.
    pub(crate) fn last_route(&self) -> Option<RouteId> {
        self.last.as_ref().map(|answer| answer.route)
    }

    /// The last answer, unless the history has been compacted since.
    fn prefix(&self) -> Option<&Answer> {
        self.last.as_ref().filter(|answer| answer.prompt_bytes <= self.prompt.bytes)
    }

    /// The tokens in it, erring on the high side.
    pub(crate) fn tokens(&self) -> f64 {
        let counted =
            |answer: &Answer| real(answer.usage.prompt()) + tokens_in(self.prompt.bytes - answer.prompt_bytes);
        self.prefix().map_or(0.0, counted).max(tokens_in(self.prompt.bytes)).max(1.0)
    }

    /// The route that has it cached, and the tokens that another route would have to read again.
    pub(crate) fn cache(&self, now: Instant) -> Option<(RouteId, f64)> {
        let answer = self.prefix().filter(|answer| now - answer.at < CACHE_LIFE)?;
        let own = tokens_in(answer.prompt_bytes.saturating_sub(self.shared_bytes.unwrap_or(0)));
        Some((answer.route, own.max(real(answer.usage.cache_read_tokens))))
    }

    pub(crate) fn size_on(&self, route: RouteId, now: Instant) -> Size {
        let warm = self.cache(now).is_some_and(|(cached, _)| cached == route);
        let cached = self.prefix().filter(|_| warm).map_or(0, |answer| answer.prompt_bytes);
        Size { tokens: self.tokens(), uncached: tokens_in(self.prompt.bytes - cached) }
    }
}
