//! What requests teach of a route's speed, and what others may read of it.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Capacity, Observation, Peers, Permit, Range, RouteId, Samples, Target};
use crate::{
    prompt::tokens_in,
    real,
    route::Route,
    time::{Instant, seconds},
};

/// About how many recent answers the usual length follows.
const ANSWERS_FOLLOWED: f64 = 32.0;
/// What each answer leaves of the longest pause before it.
const PAUSE_KEPT: f64 = 0.99;

/// How a target is expected to do with a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Its seconds, if they are known.
    pub(crate) service: Option<Range>,
    /// Those of them that pass before its first token.
    pub(crate) first_token: Option<f64>,
    /// What its failures multiply its seconds by.
    pub(crate) handicap: f64,
}

/// How a route's requests are doing at this moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Activity {
    /// How many wait for their first token.
    pub(crate) unanswered: u32,
    /// When any last made progress.
    pub(crate) progressed_at: Instant,
    /// When the newest that has made progress was sent.
    pub(crate) newest_served: Instant,
    /// The longest recent gap in a stream that then went on.
    pub(crate) longest_pause: Duration,
    /// When it was found stalled, if it still is.
    pub(crate) stalled_at: Option<Instant>,
}

impl Capacity {
    pub(crate) fn estimate(&self, target: Target, now: Instant) -> Estimate {
        let (state, tokens) = (&self.tables[target], self.usual_answer.unwrap_or(0.0));
        // Old times must not keep one child from finding out more.
        if state.residents.count() == 0 && state.speed.is_stale(tokens, now) {
            return Estimate { service: None, first_token: None, handicap: 1.0 };
        }
        Estimate {
            service: state.speed.service(tokens),
            first_token: state.speed.first_token(),
            handicap: state.speed.handicap(),
        }
    }

    pub(crate) fn first_tokens(&self, target: Target) -> &Samples {
        &self.tables[target].first_tokens
    }

    /// What all routes have shown at a target's effort.
    pub(crate) fn peers(&self, target: Target) -> Option<&Peers> {
        self.peers.get(&self.selection(target).reasoning_effort)
    }

    /// The usual time to the first token, of each route that has one.
    pub(crate) fn usual_first_tokens(&self) -> FxHashMap<Route, Duration> {
        self.tables
            .targets()
            .filter_map(|(target, state)| Some((target.route(), seconds(state.speed.first_token()?))))
            .collect()
    }

    pub(crate) fn activity(&self, route: RouteId) -> Activity {
        let state = &self.tables[route];
        Activity {
            unanswered: state.unanswered.count(),
            progressed_at: state.progressed_at,
            newest_served: state.newest_served,
            longest_pause: state.longest_pause,
            stalled_at: state.health.rest().filter(|rest| rest.stalled).map(|rest| rest.began),
        }
    }

    pub(super) fn learn_first_token(&mut self, permit: &Permit, cut_after: Option<Duration>, now: Instant) {
        let Some(stream) = permit.stream.as_ref().filter(|stream| stream.is_timed) else { return };
        let took = now - stream.sent;
        let effort = self.selection(permit.target).reasoning_effort.clone();
        self.peers.entry(effort).or_default().add(permit.size, took, cut_after);
        let state = &mut self.tables[permit.target];
        if state.speed.is_stale(self.usual_answer.unwrap_or(0.0), stream.sent) {
            state.speed.fade();
        }
        state.speed.progressed(took, now);
        state.first_tokens.add(permit.size, took);
        if let Some(shared) = &mut self.shared {
            shared.newly_timed.insert(permit.target);
        }
    }

    /// Learns from a whole answer.
    pub(super) fn learn_pace(&mut self, permit: &Permit, seen: Observation<'_>, now: Instant) {
        let Some(stream) = permit.stream.as_ref().filter(|stream| stream.is_timed) else { return };
        let reported = seen.usage.map(|usage| usage.output_tokens).filter(|tokens| *tokens > 0);
        let tokens = reported.map_or_else(|| tokens_in(seen.streamed), real);
        self.usual_answer = Some(self.usual_answer.map_or(tokens, |usual| usual + (tokens - usual) / ANSWERS_FOLLOWED));
        self.tables[permit.target].speed.answered(now - permit.first_progress().unwrap_or(now), tokens, now);
        let route = &mut self.tables[permit.target.route];
        route.longest_pause = route.longest_pause.mul_f64(PAUSE_KEPT).max(stream.longest_pause);
    }
}
