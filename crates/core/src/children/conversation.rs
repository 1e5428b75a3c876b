//! A child's conversation, as far as routing cares: its size, where it is cached, and where it fits.

use std::time::Duration;

use crate::{
    capacity::{RouteId, Target},
    prompt::{Size, tokens_in},
    protocol::{ModelFacts, Prompt, Usage},
    real,
    time::Instant,
};

/// How long most providers keep an unused prompt cache.
const CACHE_LIFE: Duration = Duration::from_mins(5);
/// The part of a context window that a conversation may fill and still leave room for an answer.
const USABLE_WINDOW: f64 = 0.9;
/// A host that compacts on a switch wants it within this part of the window, and this far below the answer's room.
const SWITCH_WINDOW: f64 = 0.8;
const SWITCH_HEADROOM: f64 = 65_536.0;

#[derive(Debug, Default)]
pub(crate) struct Conversation {
    prompt: Prompt,
    /// The first prompt is mostly the system prompt and tools, which siblings keep cached everywhere.
    shared_bytes: Option<u64>,
    last: Option<Answer>,
}

#[derive(Debug)]
struct Answer {
    target: Target,
    at: Instant,
    prompt: Prompt,
    usage: Usage,
}

impl Conversation {
    pub(super) fn grew_to(&mut self, prompt: Prompt) {
        self.prompt = prompt;
        self.shared_bytes.get_or_insert(prompt.bytes);
    }

    pub(super) fn answered(&mut self, target: Target, usage: Usage, at: Instant) {
        self.last = Some(Answer { target, at, prompt: self.prompt, usage });
    }

    /// Whether it has never been sent.
    pub(crate) fn is_new(&self) -> bool {
        self.shared_bytes.is_none()
    }

    /// Where its last answer came from.
    pub(crate) fn answered_on(&self) -> Option<Target> {
        self.last.as_ref().map(|answer| answer.target)
    }

    /// The last answer, unless the conversation has been compacted since.
    fn prefix(&self) -> Option<&Answer> {
        self.last.as_ref().filter(|answer| answer.prompt.bytes <= self.prompt.bytes)
    }

    /// The tokens in it, erring on the high side.
    pub(crate) fn tokens(&self) -> f64 {
        let counted = |answer: &Answer| real(answer.usage.prompt()) + self.added_since(answer);
        self.prefix().map_or(0.0, counted).max(self.prompt.tokens()).max(1.0)
    }

    fn added_since(&self, answer: &Answer) -> f64 {
        (self.prompt.tokens() - answer.prompt.tokens()).max(0.0)
    }

    /// The route that has it cached, and the tokens that another route would have to read again.
    pub(crate) fn cache(&self, now: Instant) -> Option<(RouteId, f64)> {
        let answer = self.prefix().filter(|answer| now - answer.at < CACHE_LIFE)?;
        let own = tokens_in(answer.prompt.bytes.saturating_sub(self.shared_bytes.unwrap_or(0)));
        Some((answer.target.route, own.max(real(answer.usage.cache_read_tokens))))
    }

    pub(crate) fn size_on(&self, route: RouteId, now: Instant) -> Size {
        let warm = self.cache(now).is_some_and(|(cached, _)| cached == route);
        let tokens = self.tokens();
        Size { tokens, uncached: self.prefix().filter(|_| warm).map_or(tokens, |answer| self.added_since(answer)) }
    }

    /// Whether a model can read it as it is.
    pub(crate) fn fits(&self, facts: &ModelFacts) -> bool {
        facts.context_window.is_none_or(|window| self.tokens() <= USABLE_WINDOW * real(window))
            && !(self.prompt.images > 0 && facts.images == Some(false))
    }

    /// Whether a host that compacts on a switch takes it to a model as it is, with answers of up to `max_tokens`.
    pub(super) fn switches_whole(&self, facts: &ModelFacts, max_tokens: u64) -> bool {
        let room = |window: f64| (SWITCH_WINDOW * window).min(window - real(max_tokens) - SWITCH_HEADROOM);
        facts.context_window.is_none_or(|window| self.tokens() <= room(real(window)))
    }
}
