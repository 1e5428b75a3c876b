//! The scheme to beat: round-robin, with failover for each child by itself and then the host's own retry.
//!
//! A failed step tries every other route at once, and the child stays where it is answered. When all have
//! failed, the host waits and the round begins again, five times.

use std::{collections::BTreeSet, time::Duration};

use crate::router::{Action, Event, Router};

const HOST_RETRIES: usize = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

pub(crate) struct Baseline {
    providers: usize,
    started: usize,
    children: Vec<Child>,
    due: BTreeSet<(Duration, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Child {
    provider: usize,
    /// Of its present step.
    failures: usize,
}

impl Baseline {
    pub(crate) fn new(providers: usize, children: usize) -> Self {
        Self { providers, started: 0, children: vec![Child::default(); children], due: BTreeSet::new() }
    }
}

impl Router for Baseline {
    fn tell(&mut self, now: Duration, index: usize, event: Event) {
        let child = &mut self.children[index];
        let pause = match event {
            Event::Started => {
                child.provider = self.started % self.providers;
                self.started += 1;
                return;
            }
            Event::Asks(_) => {
                child.failures = 0;
                Duration::ZERO
            }
            Event::Failed(..) => {
                child.provider = (child.provider + 1) % self.providers;
                child.failures += 1;
                let rounds = child.failures / self.providers;
                let backs_off = child.failures.is_multiple_of(self.providers) && rounds <= HOST_RETRIES;
                if backs_off { FIRST_BACKOFF * (1 << (rounds - 1)) } else { Duration::ZERO }
            }
            Event::Progressed(..) | Event::Answered(_) | Event::Ended => return,
        };
        self.due.insert((now + pause, index));
    }

    fn poll(&mut self, now: Duration) -> (Vec<(usize, Action)>, Option<Duration>) {
        let later = self.due.split_off(&(now, usize::MAX));
        let action = |(_, index): (Duration, usize)| {
            let Child { provider, failures } = self.children[index];
            (index, if failures / self.providers > HOST_RETRIES { Action::GiveUp } else { Action::Send(provider) })
        };
        let actions = std::mem::replace(&mut self.due, later).into_iter().map(action).collect();
        (actions, self.due.first().map(|(at, _)| *at))
    }
}
