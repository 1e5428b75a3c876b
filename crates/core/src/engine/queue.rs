//! One queue for each provider, served oldest first. A provider with room and no queue relieves the others.

use std::cmp::Reverse;

use super::{Engine, Timer};
use crate::{gate::Heed, network::ProviderId, protocol::Ticket};

/// A provider with room offers it to the last few requests of the few longest queues, which stand to
/// gain the most. Any other request finds it at its own next look.
const QUEUES_RELIEVED: usize = 3;
const REQUESTS_OFFERED: usize = 2;

impl Engine {
    pub(super) fn stir(&mut self, provider: ProviderId) {
        self.stirred.insert(provider);
    }

    /// Serves every request that the events so far have made room for.
    pub(super) fn flow(&mut self) {
        loop {
            if std::mem::take(&mut self.parked_stirred) {
                self.review_each(self.parked.iter().copied().collect());
            } else if let Some(provider) = self.stirred.pop_first() {
                self.serve(provider);
            } else {
                return;
            }
        }
    }

    /// Places every waiting request again, after a change that may concern any of them.
    pub(super) fn review_all(&mut self) {
        let mut waiting: Vec<_> =
            self.requests.iter().filter(|(_, request)| request.is_waiting()).map(|(ticket, _)| *ticket).collect();
        waiting.sort_unstable();
        self.review_each(waiting);
    }

    pub(super) fn review_each(&mut self, tickets: Vec<Ticket>) {
        for ticket in tickets {
            self.review(ticket);
        }
    }

    fn serve(&mut self, provider: ProviderId) {
        while let Some(&first) = self.network[provider].queue.first() {
            if self.network[provider].gate.has_room(self.heed(&self.requests[&first]), 0, self.now) {
                self.review(first);
            }
            if self.network[provider].queue.first() == Some(&first) {
                return self.watch_gate(provider);
            }
        }
        while self.relieve_others(provider) {}
    }

    /// Offers an idle provider's room to requests queued elsewhere, and says whether one took it.
    fn relieve_others(&mut self, idle: ProviderId) -> bool {
        if !self.network[idle].gate.has_room(Heed::All, 0, self.now) {
            return false;
        }
        let mut backlogs: Vec<_> = self
            .network
            .providers()
            .map(|id| &self.network[id])
            .filter(|provider| !provider.queue.is_empty())
            .collect();
        backlogs.sort_by_cached_key(|provider| {
            Reverse(provider.queue.len() * 100 / provider.gate.limit().unwrap_or(1) as usize)
        });
        let last_few = backlogs
            .iter()
            .take(QUEUES_RELIEVED)
            .flat_map(|provider| provider.queue.iter().rev().take(REQUESTS_OFFERED));
        let in_flight = self.network[idle].gate.in_flight();
        last_few.copied().collect::<Vec<_>>().into_iter().any(|ticket| {
            self.review(ticket);
            self.network[idle].gate.in_flight() > in_flight
        })
    }

    /// Wakes the queue when its gate opens by itself.
    pub(super) fn watch_gate(&mut self, id: ProviderId) {
        let provider = &self.network[id];
        let opens_at = provider.queue.first().and_then(|_| provider.gate.opens_at(self.now));
        self.timers.set(Timer::Gate(id), opens_at);
    }
}
