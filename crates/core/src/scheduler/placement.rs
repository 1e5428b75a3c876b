//! Which entries of its pool may take a request. The pool's strategy chooses among them. Nothing here changes any state.

use std::time::Duration;

use super::{
    queues::{QueueId, Queues},
    search::Search,
    verdict::MOST_OPINIONS,
};
use crate::{
    capacity::{Availability, Capacity, Class, Demand, Outage, RouteId, Target},
    children::{Child, Fit},
    pool::{Candidate, Choice, Entry, Pool, Step, Wait, WaitReason},
    text::{Text, text},
    time::Instant,
};

/// How long a pool must have been failing before a route is tried that the host may refuse to switch to.
const DOUBTFUL_AFTER: Duration = Duration::from_secs(5);
/// The longest wait for a probe under a strategy that [awaits them](crate::pool::Strategy::awaits_probes).
const SHORT_PROBE: Duration = Duration::from_secs(5);

/// One request's view of its pool.
#[derive(Clone, Copy)]
pub(super) struct Placement<'a> {
    pub(super) capacity: &'a Capacity,
    pub(super) queues: &'a Queues,
    pub(super) pool: &'a Pool,
    pub(super) child: &'a Child,
    pub(super) search: &'a Search,
    pub(super) class: Class,
    pub(super) now: Instant,
}

impl<'a> Placement<'a> {
    /// Places a request that is on, or queued for, the target `here`. It stays if its strategy keeps it there.
    pub(super) fn place(&self, here: Option<Target>) -> Option<Candidate> {
        self.kept(here).or_else(|| self.compare(here))
    }

    /// Where a child's next step would find room. Some strategies may take it from a route that could serve it.
    ///
    /// Where a wait will end is not known yet, so a request that must wait moves only when it does.
    pub(super) fn reconsider(&self, here: Target) -> Option<Candidate> {
        let home = self.pool.position(here);
        let mut others = (0..self.pool.entries.len()).filter(|position| Some(*position) != home);
        let has_room = |position: usize| {
            matches!(self.availability(self.pool.entries[position].target.route), Availability::Ready)
        };
        let stays = self.pool.strategy.reason_to_move().is_none() && self.kept(Some(here)).is_some();
        (!stays && others.any(has_room)).then(|| self.compare(Some(here)))?.filter(Candidate::has_room)
    }

    /// The entry of `here`, if the strategy keeps a request there without a look at the others.
    fn kept(&self, here: Option<Target>) -> Option<Candidate> {
        let may_spill = |home: &Candidate| !home.has_room() && self.due_standbys().iter().any(Candidate::has_room);
        self.home(here).filter(|home| self.pool.strategy.keeps(home, self.search.tries) && !may_spill(home))
    }

    /// The entries that suit a new child equally well.
    pub(super) fn shortlist(&self) -> Vec<Entry> {
        let mut candidates = self.regulars();
        if candidates.is_empty() {
            candidates = self.due_standbys();
        }
        if !self.pool.strategy.awaits_probes() {
            prefer(&mut candidates, |it| !self.capacity.awaits_probe(it.route(), self.now));
        }
        self.pool.strategy.shortlist(&self.choice(&candidates, None)).into_iter().map(|it| it.entry).collect()
    }

    /// The entry of `here`, if it is usable and not a standby.
    pub(super) fn home(&self, here: Option<Target>) -> Option<Candidate> {
        self.candidate(self.pool.position(here?)?).filter(|home| self.is_regular(&home.entry))
    }

    fn compare(&self, here: Option<Target>) -> Option<Candidate> {
        let (mut regulars, standbys) = (self.regulars(), self.due_standbys());
        if standbys.iter().any(Candidate::has_room) {
            // Its time is up, so it takes any room there is, and pays for it only as a last resort.
            regulars.retain(Candidate::has_room);
        }
        let mut candidates = if regulars.is_empty() { standbys } else { regulars };
        // Otherwise it could queue for one failing route round after round, and never have tried them all.
        let is_full = |it: &Candidate| it.wait.is_some_and(|wait| wait.reason != WaitReason::Probe);
        prefer(&mut candidates, |it| !(is_full(it) && self.search.has_failed_on(it.route())));
        if self.search.asked().len() + 1 == MOST_OPINIONS {
            // The last opinion should be the one most likely to differ.
            prefer(&mut candidates, |it| self.capacity.is_proven(it.route()));
            prefer(&mut candidates, |it| self.search.asked().all(|other| other.provider != it.route().provider));
        }
        self.pool.strategy.select(&self.choice(&candidates, here)).copied()
    }

    fn choice<'c>(&'c self, candidates: &'c [Candidate], here: Option<Target>) -> Choice<'c> {
        let conversation = self.child.conversation();
        let step = Step {
            seat: self.child.target(),
            cache: conversation.cache(self.now),
            prompt_tokens: (!conversation.is_new()).then(|| conversation.tokens()),
            follows_answer: conversation.answered_on().is_some(),
            tries: self.search.tries,
            seed: self.search.seed,
        };
        let here = here.and_then(|here| self.pool.position(here));
        Choice { capacity: self.capacity, now: self.now, candidates, entries: self.pool.entries.len(), here, step }
    }

    fn regulars(&self) -> Vec<Candidate> {
        let entries = self.pool.entries.iter().enumerate().filter(|(_, entry)| self.is_regular(entry));
        let mut regulars: Vec<_> = entries.filter_map(|(position, _)| self.candidate(position)).collect();
        // A probe is worth waiting for only where the choice is a worse route. With none, the request is parked.
        if regulars.iter().all(|it| it.wait.is_some_and(|wait| wait.reason == WaitReason::Probe)) {
            regulars.clear();
        }
        regulars
    }

    fn due_standbys(&self) -> Vec<Candidate> {
        self.standbys()
            .filter(|(_, due)| *due <= self.now)
            .filter_map(|(position, _)| self.candidate(position))
            .collect()
    }

    fn candidate(&self, position: usize) -> Option<Candidate> {
        let entry = self.pool.entries[position];
        let route = entry.target.route;
        if !self.may_use(route) || self.search.has_tried(route) {
            return None;
        }
        let wait = |opens_at, reason| {
            let inbound = if self.demand().is_new { self.capacity.inbound(route) } else { 0 };
            let ahead = self.queues.ahead(QueueId { route, class: self.class }, self.search.ticket) + inbound;
            Some(Wait { ahead, opens_at, reason })
        };
        let wait = match self.availability(route) {
            Availability::Ready => None,
            Availability::Full { opens_at, learned: true } => wait(opens_at, WaitReason::LearnedLimit),
            Availability::Full { opens_at, learned: false } => wait(opens_at, WaitReason::DeclaredLimit),
            Availability::Out(Outage::Probing { passes, .. }) if self.awaits_probe(&entry, passes) => {
                wait(passes, WaitReason::Probe)
            }
            Availability::Out(_) => return None,
        };
        Some(Candidate { entry, position, wait })
    }

    /// Whether the probe of an entry is waited for. After an outage of the whole pool, that of the prompt's cache is.
    fn awaits_probe(&self, entry: &Entry, passes: Instant) -> bool {
        let is_cached = self.child.conversation().answered_on() == Some(entry.target);
        self.is_regular(entry)
            && ((is_cached && self.search.failing_since().is_some())
                || (self.pool.strategy.awaits_probes() && passes - self.now <= SHORT_PROBE))
    }

    pub(super) fn demand(&self) -> Demand<'a> {
        Demand { class: self.class, session: &self.child.session, is_new: self.child.target().is_none() }
    }

    pub(super) fn availability(&self, route: RouteId) -> Availability<'a> {
        self.capacity.availability(route, self.demand(), self.now)
    }

    pub(super) fn outage(&self, route: RouteId) -> Option<Outage<'a>> {
        if let Availability::Out(outage) = self.availability(route) { Some(outage) } else { None }
    }

    /// Whether a route may take the request at all, now or later.
    pub(super) fn may_use(&self, route: RouteId) -> bool {
        !self.search.excluded().contains(&route) && self.fit(route) != Fit::No
    }

    pub(super) fn fit(&self, route: RouteId) -> Fit {
        let fit = |route| if self.class == Class::Movable { self.child.fit(route, self.capacity) } else { Fit::Yes };
        // If it fits nowhere, the host is left to compact it where it is.
        let is_last_resort = || {
            self.child.target().is_some_and(|here| here.route == route)
                && !self.child.too_small().contains(&route)
                && self.pool.entries.iter().all(|entry| fit(entry.target.route) == Fit::No)
        };
        match fit(route) {
            Fit::No if is_last_resort() => Fit::Yes,
            fit => fit,
        }
    }

    fn is_regular(&self, entry: &Entry) -> bool {
        entry.standby_after.is_none() && !self.is_doubtful(entry)
    }

    fn is_doubtful(&self, entry: &Entry) -> bool {
        self.child.compacts_on_switch() && self.fit(entry.target.route) == Fit::Doubtful
    }

    /// The position of each entry that is not a regular one, and when it may take the request.
    pub(super) fn standbys(&self) -> impl Iterator<Item = (usize, Instant)> {
        let mut regulars = None;
        let entries = self.pool.entries.iter().enumerate().filter(|(_, entry)| !self.is_regular(entry));
        entries.map(move |(position, entry)| {
            let (since, back) = *regulars.get_or_insert_with(|| self.regulars_out());
            let by_owner = entry.standby_after.map(|after| since + after);
            let by_fit = self
                .is_doubtful(entry)
                .then(|| self.search.failing_since().map_or(Instant::NEVER, |_| since + DOUBTFUL_AFTER));
            let due = by_owner.max(by_fit).unwrap_or(self.now);
            (position, if back >= due { due.min(self.now) } else { due })
        })
    }

    /// Since when the regular entries have kept this request or others waiting, and when the first is back.
    fn regulars_out(&self) -> (Instant, Instant) {
        let regulars = self.pool.entries.iter().filter(|entry| self.is_regular(entry)).map(|entry| entry.target.route);
        let (mut since, mut back) = (None, Instant::NEVER);
        for outage in regulars.filter(|route| self.may_use(*route)).map(|route| self.outage(route)) {
            since = since.max(Some(outage.and_then(Outage::since).unwrap_or(self.now)));
            back = back.min(outage.map_or(self.now, |outage| outage.back_at(self.now)));
        }
        (since.unwrap_or(self.now).min(self.search.began()), back)
    }

    /// What keeps a route from taking the request, in a few words, if anything lasting does.
    pub(super) fn obstacle(&self, route: RouteId) -> Option<Text> {
        if self.fit(route) == Fit::No {
            Some(text!("it cannot hold the history", "无法容纳对话历史"))
        } else if self.search.excluded().contains(&route) {
            Some(text!("it refused this request", "拒绝了该请求"))
        } else {
            Some(self.capacity.explain(self.outage(route)?))
        }
    }

    /// Why a child is leaving `here`, when no attempt there has just failed.
    pub(super) fn reason_to_leave(&self, here: Target) -> Text {
        let Some(position) = self.pool.position(here) else { return text!("no longer listed", "已不在列表中") };
        if let Some(obstacle) = self.obstacle(here.route) {
            obstacle
        } else if self.pool.entries[position].standby_after.is_some() {
            text!("a regular entry has room again", "常规条目已有空位")
        } else {
            let had_room = self.candidate(position).is_some_and(|here| here.has_room());
            self.pool.strategy.reason_to_move().filter(|_| had_room).unwrap_or_else(|| text!("no room", "没有空位"))
        }
    }
}

/// Keeps only the candidates that are `better`, if there are any.
fn prefer(candidates: &mut Vec<Candidate>, better: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&better) {
        candidates.retain(better);
    }
}
