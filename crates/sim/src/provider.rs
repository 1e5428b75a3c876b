//! How a provider treats one request.

use std::{ops::Range, sync::LazyLock, time::Duration};

use fastrand::Rng;
use yardmaster_core::Failure;

use crate::{chance::Spread, work::Step};

/// How long the host, and by default the plugin, waits on a silent stream.
const SILENCE: Duration = Duration::from_secs(300);
const LONGEST_THINKING: f64 = 90.0;
/// The tokens that a model in a loop writes before it is stopped.
const OUTPUT_CAP: f64 = 8000.0;

static LOOP: LazyLock<String> = LazyLock::new(|| "Let me check that again. ".repeat(80));

#[derive(Clone, Debug)]
pub(crate) struct Provider {
    /// Seconds to the first token of the median step, with its prompt cached.
    pub(crate) first_token: f64,
    /// How that differs between two tries of one step.
    pub(crate) noise: Spread,
    pub(crate) written_per_second: f64,
    /// Of prompt tokens that are not cached.
    pub(crate) read_per_second: f64,
    /// The time that a refusal takes.
    pub(crate) round_trip: Duration,
    /// Each lasts for a range of seconds.
    pub(crate) troubles: Vec<(Range<f64>, Trouble)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Trouble {
    /// Answers 503.
    Down,
    /// Answers 429.
    Throttling,
    PlanSpent,
    /// Refuses every request with this code and these words.
    Says(&'static str, &'static str),
    /// Answers 429 beyond so many requests at once.
    Cap(usize),
    /// Answers 429 in these words beyond so many requests in a minute.
    PerMinute(usize, &'static str),
    /// Cuts this share of its streams half-way.
    Cuts(f64),
    /// Takes so many times as long.
    Slow(f64),
    /// This share of requests waits so many seconds more for the first token.
    Tail(f64, f64),
    /// This share of requests is accepted and never answered.
    Hangs(f64),
    /// This share of streams stops half-way, and stays open.
    Freezes(f64),
    /// This share of answers repeats itself up to the output cap.
    Loops(f64),
}

/// The requests that a provider has taken on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub(crate) serving: usize,
    pub(crate) in_last_minute: usize,
}

/// What becomes of a request, in time from when it was sent.
#[derive(Debug)]
pub(crate) struct Fate {
    /// Whether it counts against a [`Trouble::Cap`] meanwhile.
    pub(crate) accepted: bool,
    /// From its first token to its last.
    pub(crate) output: Option<Range<Duration>>,
    /// How its output reads at any moment.
    pub(crate) tail: &'static str,
    pub(crate) end: Duration,
    pub(crate) failure: Option<Failure>,
}

impl Provider {
    /// The fate of a step with so many `uncached` tokens.
    pub(crate) fn take(&self, step: Step, uncached: u32, load: Load, now: Duration, rng: &mut Rng) -> Fate {
        let thinking = (self.first_token * step.difficulty * self.noise.draw(rng)).min(LONGEST_THINKING);
        let mut first = thinking + f64::from(uncached) / self.read_per_second;
        let mut stream = f64::from(step.answer) / self.written_per_second;
        let (mut failure, mut silence, mut tail) = (None, Duration::ZERO, "");
        let timeout = || Some(Failure::new("TIMEOUT", "The stream was idle for too long"));
        for (_, trouble) in self.troubles.iter().filter(|(seconds, _)| seconds.contains(&now.as_secs_f64())) {
            match *trouble {
                Trouble::Down => return self.refusal("SERVER", "503 Service unavailable"),
                Trouble::Throttling => return self.too_many(),
                Trouble::PlanSpent => {
                    return self.refusal("RATE_LIMIT", "429 You have reached your weekly usage limit");
                }
                Trouble::Cap(most) if load.serving >= most => return self.too_many(),
                Trouble::Says(code, words) => return self.refusal(code, words),
                Trouble::PerMinute(most, words) if load.in_last_minute >= most => {
                    return self.refusal("RATE_LIMIT", words);
                }
                Trouble::Hangs(share) if rng.f64() < share => {
                    return Fate { accepted: true, output: None, tail, end: SILENCE, failure: timeout() };
                }
                Trouble::Freezes(share) if rng.f64() < share => {
                    (stream, silence, failure) = (stream / 2.0, SILENCE, timeout());
                }
                Trouble::Loops(share) if rng.f64() < share => {
                    (stream, tail) = (OUTPUT_CAP / self.written_per_second, LOOP.as_str());
                    failure = Some(Failure::new("EMPTY_RESPONSE", "The output cap was reached with no answer"));
                }
                Trouble::Cuts(share) if rng.f64() < share => {
                    stream /= 2.0;
                    failure = Some(Failure::new("TRANSPORT", "The connection was closed"));
                }
                Trouble::Tail(share, wait) if rng.f64() < share => first += wait,
                Trouble::Slow(factor) => (first, stream) = (first * factor, stream * factor),
                _ => {}
            }
        }
        let [first, last] = [first, first + stream].map(Duration::from_secs_f64);
        Fate { accepted: true, output: Some(first..last), tail, end: last + silence, failure }
    }

    fn too_many(&self) -> Fate {
        self.refusal("RATE_LIMIT", "429 Too many requests")
    }

    fn refusal(&self, code: &str, message: &str) -> Fate {
        Fate {
            accepted: false,
            output: None,
            tail: "",
            end: self.round_trip,
            failure: Some(Failure::new(code, message)),
        }
    }
}
