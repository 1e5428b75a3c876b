//! When an attempt is late, and what is done about it. It judges only the evidence that it is given.
//!
//! A route is judged by its own times, and by how its other requests are doing. If they are late too, the route
//! has stalled. If they are being served, this one is a straggler. Other routes' times can only suggest.

use std::time::Duration;

use crate::{
    capacity::{Activity, Peers, Rarity, Samples},
    failure::Failure,
    prompt::Size,
    protocol::PULSE,
    text::Text,
    time::Instant,
};

/// About one healthy request in four thousand passes the bound for a stall, and one in four hundred that for a hedge.
const STALL: Rarity = Rarity { spreads: 3.5, least_spread: 0.25, tail_margin: 1.5 };
const STRAGGLER: Rarity = Rarity { spreads: 2.8, least_spread: 0.15, tail_margin: 1.1 };
const SHORTEST_STALL: Duration = Duration::from_secs(2);
/// Below this, a busy host explains a delay as well as its provider does.
const SHORTEST_HEDGE: Duration = Duration::from_millis(600);
/// What a route with no times of its own is given. A few times shorten it, each by its share.
const UNKNOWN_ROUTE: Duration = Duration::from_secs(30);
/// With nowhere better to go, or on a route that serves others, a request is given so many times its bound.
const PATIENCE: u32 = 4;
const SHORTEST_FREEZE: Duration = Duration::from_mins(1);
const FREEZE_MARGIN: u32 = 3;
/// How long output may repeat itself, since a table of zeros does so for a while too. Each cut of a step
/// multiplies that, so that the longest table gets written in the end.
const REPETITION: Duration = Duration::from_secs(4);
const REPETITION_GROWTH: u32 = 4;
/// How often one step is cut for a late first token.
const MOST_CUTS: u32 = 2;
const MOST_HEDGES: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cut {
    /// It reached `silenceTimeoutMs`.
    Silent,
    /// Its route shows no progress, for far longer than it is known to need.
    Stalled,
    /// The same, but only other routes' times say that it is long.
    Outpaced,
    /// It has no first token, and there is no sign that its route is to blame.
    Straggling,
    Frozen,
    Repeating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Hedge,
    Cut(Cut),
}

/// The cuts of one step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cuts {
    late: u32,
    repeating: u32,
    froze: bool,
    /// How long the last attempt that was cut without a first token had waited.
    pub(super) waited: Option<Duration>,
}

/// The clocks of one attempt, which stand still while the process does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watch {
    started: Instant,
    progressed: Option<Instant>,
    repeating_since: Option<Instant>,
    pub(super) hedges: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    /// When it is judged again in any case, as long as it has no first token.
    pub(super) next_check: Instant,
    pub(super) size: Size,
    pub(super) own: &'a Samples,
    pub(super) peers: Option<&'a Peers>,
    pub(super) activity: Activity,
    pub(super) silence: Duration,
    pub(super) cuts: Cuts,
    /// Whether its strategy [races](crate::pool::Strategy::races).
    pub(super) races: bool,
    pub(super) may_hedge: bool,
    /// Whether another route of its pool shows signs of life.
    pub(super) has_alternative: bool,
}

impl Cuts {
    pub(super) fn add(&mut self, cut: Cut, waited: Duration) {
        match cut {
            Cut::Silent => {}
            Cut::Frozen => self.froze = true,
            Cut::Repeating => self.repeating += 1,
            Cut::Stalled | Cut::Outpaced | Cut::Straggling => (self.late, self.waited) = (self.late + 1, Some(waited)),
        }
    }
}

impl Watch {
    pub(super) fn new(now: Instant) -> Self {
        Self { started: now, progressed: None, repeating_since: None, hedges: 0 }
    }

    /// Notes output, which `repeats` itself or not.
    pub(super) fn pulse(&mut self, repeats: bool, now: Instant) {
        self.progressed = Some(now);
        self.repeating_since = repeats.then(|| self.repeating_since.unwrap_or(now));
    }

    pub(super) fn skip(&mut self, pause: Duration) {
        self.started = self.started + pause;
        self.progressed = self.progressed.map(|at| at + pause);
        self.repeating_since = None;
    }

    pub(super) fn started(&self) -> Instant {
        self.started
    }

    /// How long it has gone without progress.
    pub(super) fn idle(&self, now: Instant) -> Duration {
        now - self.progressed.unwrap_or(self.started)
    }

    /// The soonest that any evidence could make it late.
    pub(super) fn first_look(&self, silence: Duration) -> Instant {
        self.started + SHORTEST_HEDGE.min(silence)
    }

    /// What is to be done first, and when, if nothing changes.
    pub(super) fn next(&self, evidence: &Evidence<'_>) -> (Instant, Action) {
        // Output since the last pulse has not been reported yet.
        let quiet_since = self.progressed.map_or(self.started, |at| at + PULSE);
        let silent = (quiet_since + evidence.silence, Action::Cut(Cut::Silent));
        let (cut, hedge) = match self.progressed {
            Some(at) => (self.stream_cut(at, evidence), None),
            None => (self.first_token_cut(evidence).filter(|_| evidence.cuts.late < MOST_CUTS), self.hedge(evidence)),
        };
        let cut = cut.map(|(at, cut)| (at, Action::Cut(cut)));
        let hedge = hedge.map(|at| (at, Action::Hedge));
        cut.into_iter().chain(hedge).fold(silent, |first, other| if other.0 < first.0 { other } else { first })
    }

    fn stream_cut(&self, progressed: Instant, evidence: &Evidence<'_>) -> Option<(Instant, Cut)> {
        let may_repeat = REPETITION.saturating_mul(REPETITION_GROWTH.saturating_pow(evidence.cuts.repeating));
        if self.repeating_since.is_some_and(|since| progressed - since >= may_repeat) {
            return Some((progressed, Cut::Repeating));
        }
        let allowed = SHORTEST_FREEZE.max(evidence.activity.longest_pause * FREEZE_MARGIN);
        (!evidence.cuts.froze).then_some((progressed + PULSE + allowed, Cut::Frozen))
    }

    fn first_token_cut(&self, evidence: &Evidence<'_>) -> Option<(Instant, Cut)> {
        let Evidence { size, own, peers, activity, cuts, .. } = *evidence;
        if let Some(stalled_at) = activity.stalled_at.filter(|at| *at >= self.started && evidence.has_alternative) {
            return Some((stalled_at, Cut::Stalled));
        }
        // Most requests are answered before any bound could apply, and bounds are dear to work out.
        if evidence.next_check < self.started + SHORTEST_STALL {
            return None;
        }
        let hard_step = peers.map_or(Duration::ZERO, Peers::allowance).max(2 * cuts.waited.unwrap_or_default());
        let rough = own.rough_bound(size);
        let known = own.bound(size, STALL);
        let bound = known.unwrap_or_else(|| rough.max(UNKNOWN_ROUTE / own.count().max(1))).max(SHORTEST_STALL);
        let patient = (bound * PATIENCE).max(UNKNOWN_ROUTE).max(hard_step);
        if self.is_overtaken(activity) {
            return Some((self.started + patient, Cut::Straggling));
        }
        // A server that takes requests one by one is alive as long as it streams any.
        let since = self.started.max(activity.progressed_at);
        if !evidence.has_alternative {
            return known.map(|_| (since + patient, Cut::Straggling));
        }
        let by_peers = peers.filter(|_| evidence.races && known.is_none()).and_then(|it| it.samples.bound(size, STALL));
        Some(match by_peers.map(|by_peers| by_peers.max(rough).max(SHORTEST_STALL)) {
            Some(by_peers) if by_peers < bound => (since + by_peers.max(hard_step), Cut::Outpaced),
            // One late request is weak evidence, unless it probes a route that has stalled.
            _ if known.is_some() && activity.unanswered == 1 && activity.stalled_at.is_none() => {
                (since + (2 * bound).max(hard_step), Cut::Stalled)
            }
            _ => (since + bound.max(hard_step), Cut::Stalled),
        })
    }

    fn hedge(&self, evidence: &Evidence<'_>) -> Option<Instant> {
        let Activity { unanswered, .. } = evidence.activity;
        let is_straggler =
            (self.is_overtaken(evidence.activity) || unanswered == 1) && evidence.own.is_representative(unanswered);
        let wanted = evidence.may_hedge && is_straggler && self.hedges < MOST_HEDGES;
        let bound = wanted.then(|| evidence.own.bound(evidence.size, STRAGGLER))??;
        Some(self.started + bound.max(SHORTEST_HEDGE) * (self.hedges + 1))
    }

    /// Whether its route has served a request that was sent no earlier.
    fn is_overtaken(&self, activity: Activity) -> bool {
        activity.newest_served >= self.started
    }
}

impl Cut {
    /// The failure of an attempt that had been `idle` for so long.
    pub(super) fn failure(self, idle: Duration) -> Failure {
        let idle = Text::span(idle);
        let why = match self {
            Self::Silent => format!("the stream made no progress for {idle} (silenceTimeoutMs)"),
            Self::Stalled | Self::Straggling => format!("no first token came in {idle}, far longer than usual"),
            Self::Outpaced => format!("no first token came in {idle}, far longer than on other routes"),
            Self::Frozen => format!("the stream froze for {idle}"),
            Self::Repeating => "the output only repeated itself".to_owned(),
        };
        Failure::new("TIMEOUT", why)
    }
}
