//! Scripted providers. One without a script takes a request and stays silent, until a test ends it by hand.

use std::{collections::HashMap, time::Duration};

use yardmaster_core::{Failure, Instant};

use super::SECOND;

/// A request as its provider sees it.
#[derive(Clone, Debug)]
pub(crate) struct Sent {
    pub(crate) child: usize,
    /// As `provider/model`.
    pub(crate) route: String,
    pub(crate) at: Instant,
    /// Steps of its child that have been answered.
    pub(crate) step: u32,
    /// Other requests being served on its route, and at its provider.
    pub(crate) on_route: usize,
    pub(crate) at_provider: usize,
    /// Requests that its provider took on in the last minute.
    pub(crate) in_last_minute: usize,
    pub(crate) was_refused: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Reply {
    Hang,
    Refuse(Failure),
    /// Output that always ends in `tail`, from the first token on for so long.
    Stream {
        first_token: Duration,
        length: Duration,
        tail: String,
        end: End,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum End {
    Answer,
    Empty,
    Fail(Failure),
    /// The connection stays open.
    Freeze,
}

impl Reply {
    pub(crate) fn answer() -> Self {
        Self::after(SECOND * 3 / 10)
    }

    /// An answer whose first token takes so long.
    pub(crate) fn after(first_token: Duration) -> Self {
        Self::Stream { first_token, length: SECOND * 7 / 10, tail: String::new(), end: End::Answer }
    }

    pub(crate) fn streaming(length: Duration, end: End) -> Self {
        Self::Stream { first_token: SECOND * 3 / 10, length, tail: String::new(), end }
    }

    pub(crate) fn refuse(code: &str, message: &str) -> Self {
        Self::Refuse(Failure::new(code, message))
    }

    pub(crate) fn down() -> Self {
        Self::refuse("SERVER", "503 Service unavailable")
    }

    pub(crate) fn throttle() -> Self {
        Self::refuse("RATE_LIMIT", "429 Too many requests")
    }

    /// This if the `condition` holds, and otherwise an answer.
    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::answer() }
    }
}

type Script = Box<dyn FnMut(&Sent) -> Reply>;

/// By route, by provider, or under `*` for all others.
#[derive(Default)]
pub(super) struct Scripts(HashMap<String, Script>);

impl Scripts {
    pub(super) fn set(&mut self, name: &str, script: Script) {
        self.0.insert(name.to_owned(), script);
    }

    pub(super) fn reply(&mut self, sent: &Sent) -> Reply {
        let name = [&sent.route, provider_of(&sent.route), "*"].into_iter().find(|name| self.0.contains_key(*name));
        name.and_then(|name| self.0.get_mut(name)).map_or(Reply::Hang, |script| script(sent))
    }
}

pub(super) fn provider_of(route: &str) -> &str {
    route.split('/').next().unwrap()
}
