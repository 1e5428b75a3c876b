//! How a scripted provider behaves: what its models offer, how fast it is, and how it fails.

use std::time::Duration;

/// One provider. The default is healthy, answers at once and has no limit.
///
/// `models`, `efforts`, `context_window` and `images` go into the host's catalog when a
/// [`Home`](crate::Home) is made. The rest can change at any time.
#[derive(Clone, Debug)]
pub struct Provider {
    /// Model ids; `m` by default.
    pub models: Vec<String>,
    /// The reasoning efforts of every model.
    pub efforts: Vec<String>,
    /// The context window of every model, in tokens.
    pub context_window: u64,
    /// Whether the models take images as well as text.
    pub images: bool,
    /// The wait before the first token.
    pub first_token: Duration,
    /// The time from the first token to the last.
    pub stream: Duration,
    /// `(n, wait)`: every nth request waits this much longer for its first token.
    pub tail: Option<(usize, Duration)>,
    /// More requests at once than this get a 429.
    pub capacity: Option<usize>,
    /// What goes wrong.
    pub fault: Option<Fault>,
    /// The share of requests that meet `fault`; all by default.
    pub fault_chance: f64,
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            models: vec!["m".into()],
            efforts: Vec::new(),
            context_window: 262_144,
            images: false,
            first_token: Duration::ZERO,
            stream: Duration::ZERO,
            tail: None,
            capacity: None,
            fault: None,
            fault_chance: 1.0,
        }
    }
}

impl Provider {
    /// Sets the wait for the first token and the length of the stream, in milliseconds.
    #[must_use]
    pub fn timed(mut self, first_token_ms: u64, stream_ms: u64) -> Self {
        self.first_token = Duration::from_millis(first_token_ms);
        self.stream = Duration::from_millis(stream_ms);
        self
    }

    /// Sets the reasoning efforts on offer.
    #[must_use]
    pub fn efforts(mut self, efforts: &[&str]) -> Self {
        self.efforts = efforts.iter().map(ToString::to_string).collect();
        self
    }

    /// Sets how many requests it serves at once.
    #[must_use]
    pub fn capacity(mut self, requests: usize) -> Self {
        self.capacity = Some(requests);
        self
    }

    /// Makes requests fail.
    #[must_use]
    pub fn failing(mut self, fault: Fault) -> Self {
        self.fault = Some(fault);
        self
    }
}

/// A way for a request to go wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An HTTP error.
    Status {
        /// The status code.
        code: u16,
        /// The message in the body.
        message: String,
        /// The `Retry-After` header, in seconds.
        retry_after: Option<u64>,
    },
    /// The connection closes before any response.
    Reset,
    /// A well-formed answer with nothing in it.
    Empty,
    /// The connection closes half-way through the answer.
    Cut,
    /// The response starts and no token ever comes.
    Stall,
    /// Half the answer comes, and then nothing.
    Freeze,
    /// Blank tokens come for ever.
    Drip,
    /// One sentence comes for ever.
    Loop,
}

impl Fault {
    /// An HTTP error without `Retry-After`.
    pub fn status(code: u16, message: &str) -> Self {
        Self::Status { code, message: message.into(), retry_after: None }
    }

    /// An HTTP error with `Retry-After`.
    pub fn retry_after(code: u16, message: &str, seconds: u64) -> Self {
        Self::Status { code, message: message.into(), retry_after: Some(seconds) }
    }
}
