//! The size of a prompt, and the time that a provider needs to read it.

use serde::Deserialize;
use ts_rs::TS;

use crate::real;

/// English takes about four bytes a token, and so does Chinese in UTF-8.
const BYTES_PER_TOKEN: f64 = 4.0;
/// About what the dearer providers charge for one image.
const IMAGE_TOKENS: f64 = 1600.0;
const READING_PER_SECOND: f64 = 5000.0;

/// The measure of a prompt. Its text never reaches the engine.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
pub struct Prompt {
    /// UTF-8 bytes of text in its messages and tools.
    pub bytes: u64,
    /// How many images it holds.
    pub images: u32,
}

impl Prompt {
    /// A rough count of its tokens.
    pub(crate) fn tokens(self) -> f64 {
        tokens_in(self.bytes) + f64::from(self.images) * IMAGE_TOKENS
    }
}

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
