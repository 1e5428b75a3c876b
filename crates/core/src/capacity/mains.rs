//! Requests that are not children's. They are counted and never held back, and a slot is kept for them.

use super::{Capacity, Change, ProviderId};
use crate::{route::Id, time::Instant};

impl Capacity {
    /// Counts a request. If it is a main agent's step, `session` names that agent.
    pub(crate) fn main_sent(&mut self, provider: &Id, session: Option<&Id>, now: Instant) {
        self.note_work(provider, now);
        let provider = self.tables.provider(provider);
        self.note_activity(provider, now);
        self.note_use(provider);
        let state = &mut self.tables[provider];
        state.mains += 1;
        state.turned_over = now;
        state.limiter.count(now);
        if state.limiter.declared.per_minute.is_some() {
            let name = self.provider_name(provider).clone();
            self.change_sharing(|sharing| sharing.count_request(&name, now));
        }
        if let Some(session) = session {
            let kept = (provider, self.tables[provider].main_agents.take());
            let earlier = self.kept_slots.insert(session.clone(), kept);
            if let Some((earlier, _)) = earlier {
                self.free_kept(earlier);
            }
        }
    }

    pub(crate) fn main_progressed(&mut self, provider: &Id, now: Instant) {
        let provider = self.tables.provider(provider);
        self.note_activity(provider, now);
    }

    pub(crate) fn main_settled(&mut self, provider: &Id, now: Instant) {
        let provider = self.tables.provider(provider);
        self.note_activity(provider, now);
        self.tables[provider].mains = self.tables[provider].mains.saturating_sub(1);
        self.changes.push(Change::Room(provider));
    }

    /// Gives up the slot kept for a main agent that is gone.
    pub(crate) fn main_left(&mut self, session: &Id) {
        if let Some((provider, _)) = self.kept_slots.remove(session) {
            self.free_kept(provider);
        }
    }

    /// Whether a main agent's last step went to a provider.
    pub(crate) fn has_main_agent(&self, provider: ProviderId) -> bool {
        self.tables[provider].main_agents.count() > 0
    }

    /// A main agent is kept a slot and, where there is a plan, its reserve.
    fn free_kept(&mut self, provider: ProviderId) {
        let has_plan = self.limits.plans.contains_key(self.provider_name(provider));
        self.changes.push(if has_plan { Change::All } else { Change::Room(provider) });
    }

    /// Notes a sign of life, which brings a hung provider back.
    pub(super) fn note_activity(&mut self, provider: ProviderId, now: Instant) {
        let was_silent = self.tables[provider].active_at + self.silence(provider) <= now;
        let state = &mut self.tables[provider];
        (state.active_at, self.active_at) = (now, now);
        if was_silent {
            self.changes.extend(state.routes.iter().copied().map(Change::Route));
        }
    }
}
