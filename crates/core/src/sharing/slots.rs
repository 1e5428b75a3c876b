//! How the hosts divide a provider's slots.
//!
//! Each main agent keeps one. A slot that is free goes to the waiting host that has fewest and, among equals, to the one
//! that has gone longest without: so a quiet host is not made to queue behind a busy one.

use serde::{Deserialize, Serialize};

use crate::{route::Id, time::Instant};

/// What a limit is on: a provider, or one of its models.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub(crate) provider: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<Id>,
}

/// What one host has and wants in one scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Load {
    /// Children's requests that hold a slot, or have claimed one.
    pub(crate) children: u32,
    /// Other requests in flight.
    pub(crate) mains: u32,
    /// Slots kept for main agents, whether they are using them or not.
    pub(crate) kept: u32,
    /// Children's requests that wait for a slot.
    pub(crate) waiting: u32,
    /// Since when they have waited without the host taking or freeing a slot, on the store's clock.
    pub(crate) since: Option<Instant>,
    /// The lowest limit that the host keeps to.
    pub(crate) limit: Option<u32>,
}

impl Load {
    pub(crate) fn in_flight(self) -> u32 {
        self.children + self.mains
    }

    pub(super) fn is_active(self) -> bool {
        self.in_flight() + self.waiting > 0
    }

    /// Lower goes first.
    pub(super) fn rank(self) -> (u32, Instant) {
        (self.children, self.since.unwrap_or(Instant::NEVER))
    }
}

/// The other hosts in one scope. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Others {
    pub(super) loads: Vec<Load>,
    /// This host's own place in the queue.
    pub(super) since: Option<Instant>,
    /// While the store is out of reach: how many children this host had when it last saw the others.
    pub(super) cut_off_with: Option<u32>,
}

impl Others {
    pub(crate) fn in_flight(&self) -> u32 {
        self.loads.iter().copied().map(Load::in_flight).sum()
    }

    /// The slots under `limit` that nobody has or keeps.
    pub(super) fn free(&self, limit: u32, own: Load) -> u32 {
        limit.saturating_sub(self.taken(limit, own))
    }

    /// The slots that all hosts have or keep.
    pub(crate) fn taken(&self, limit: u32, own: Load) -> u32 {
        let sum = |count: fn(&Load) -> u32| self.loads.iter().chain([&own]).map(count).sum::<u32>();
        // Main agents never keep the last slot, though they may take it.
        let kept = sum(|load| load.mains.max(load.kept)).min(limit.saturating_sub(1));
        sum(|load| load.children) + sum(|load| load.mains).max(kept)
    }

    /// The slots under `limit` that a host with this load may take now.
    pub(crate) fn spare(&self, limit: u32, own: Load) -> u32 {
        match self.cut_off_with {
            Some(children) if !self.loads.is_empty() => {
                let hosts = u32::try_from(self.loads.len() + 1).unwrap_or(u32::MAX);
                let share = children + self.free(limit, Load { children, ..own }) / hosts;
                share.max(1).saturating_sub(own.children).min(Self::default().free(limit, own))
            }
            _ => self.turns(self.free(limit, own), Load { since: self.since, ..own }),
        }
    }

    /// How many of `free` slots fall to `own`, if it takes all that it can get.
    fn turns(&self, mut free: u32, mut own: Load) -> u32 {
        let mut queue: Vec<Load> = self.loads.iter().copied().filter(|load| load.waiting > 0).collect();
        let had = own.children;
        while let Some(next) = queue.iter_mut().filter(|load| load.waiting > 0 && free > 0).min_by_key(|it| it.rank()) {
            if next.rank() < own.rank() {
                (next.children, next.waiting) = (next.children + 1, next.waiting - 1);
            } else {
                own.children += 1;
            }
            free -= 1;
        }
        own.children - had + free
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peers(loads: &[Load]) -> Others {
        Others { loads: loads.to_vec(), ..Others::default() }
    }

    fn with(children: u32, waiting: u32) -> Load {
        Load { children, waiting, since: (waiting > 0).then(Instant::default), ..Load::default() }
    }

    #[test]
    fn each_main_agent_keeps_a_slot_but_not_the_last() {
        let main = Load { kept: 1, ..Load::default() };
        assert_eq!([1, 3, 5].map(|limit| peers(&[main, main]).spare(limit, main)), [1, 1, 2]);
        assert_eq!(peers(&[Load { mains: 1, ..main }]).spare(1, main), 0);
    }

    #[test]
    fn free_slots_go_to_whoever_waits_with_fewest() {
        assert_eq!(peers(&[with(0, 1)]).spare(4, with(3, 9)), 0);
        assert_eq!(peers(&[with(3, 9)]).spare(4, with(0, 0)), 1);
        assert_eq!(peers(&[with(0, 9), with(0, 1)]).spare(7, with(0, 0)), 3);
    }

    #[test]
    fn hosts_that_are_all_cut_off_stay_under_the_limit_together() {
        let share = |own, other| Others { cut_off_with: Some(own), ..peers(&[with(other, 5)]) }.spare(10, with(0, 5));
        assert_eq!((share(4, 1), share(1, 4)), (6, 3));
    }
}
