//! A child, from the moment that it is known to its end.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Engine;
use crate::{
    failure::Fault,
    network::{LaneId, RouteId},
    policy::{Echo, Grant},
    pool::Pool,
    prompt::History,
    protocol::{Effect, Identity, Ticket},
    report::{ChildState, ChildStatus},
    route::Id,
    text::{Text, one_line, text},
    time::Instant,
};

#[derive(Debug)]
pub(super) struct Child {
    pub(super) session: Id,
    pub(super) parent: Id,
    pub(super) role: Role,
    /// Where its next request goes. Unknown for a named child until it has made one.
    pub(super) lane: Option<LaneId>,
    /// Whether it counts as inbound at its lane's provider.
    inbound: bool,
    pub(super) answered_on: Option<LaneId>,
    /// Whether it has been moved, and not answered since.
    pub(super) on_trial: bool,
    pub(super) history: History,
    /// Routes that the host could not switch it to.
    pub(super) unreachable: Vec<RouteId>,
    /// Requests in a row that the host would have sent elsewhere than it was told.
    pub(super) strayed: u32,
    pub(super) step: Option<Ticket>,
    /// Its calls that are not steps.
    pub(super) asides: Vec<Ticket>,
    pub(super) idle: bool,
    /// Why its last step has no answer.
    pub(super) setback: Option<Setback>,
    /// The route that it left and the reason, until the ledger has them.
    pub(super) last_move: Option<(RouteId, Text)>,
    /// Its place in the order of delegation.
    pub(super) rank: Ticket,
    pub(super) trace: ChildStatus,
}

#[derive(Debug)]
pub(super) enum Role {
    /// Its caller chose its route, or it inherited its parent's.
    Named,
    Pooled,
    Routed {
        grant: Grant,
        pool: Rc<Pool>,
    },
    /// Routed, but what it was granted is lost. It keeps its route and its cap, and has no rights.
    Orphan {
        max_tokens: Option<u64>,
    },
}

/// What is stored of a role. Later releases must go on reading this format.
#[derive(Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub(super) enum Memo {
    Pooled,
    Routed(Grant),
}

/// Why a step has no answer.
#[derive(Clone, Debug)]
pub(super) struct Setback {
    /// In a few words that many children may share.
    pub(super) cause: Text,
    /// In full, for the parent.
    pub(super) message: String,
}

/// How a routed child's run ended.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RunReport {
    /// The policy, and the route that last answered.
    pub selection: Echo,
    /// Why it did not finish.
    pub failure: Option<String>,
}

impl Role {
    pub(super) fn grant(&self) -> Option<&Grant> {
        if let Self::Routed { grant, .. } = self { Some(grant) } else { None }
    }

    pub(super) fn is_routed(&self) -> bool {
        matches!(self, Self::Routed { .. } | Self::Orphan { .. })
    }

    /// The effect that stores it, unless it is the role that an unknown child is given anyway.
    pub(super) fn remembered(&self, child: &Id) -> Option<Effect> {
        let memo = match self {
            Self::Pooled => Memo::Pooled,
            Self::Routed { grant, .. } => Memo::Routed(grant.clone()),
            Self::Named | Self::Orphan { .. } => return None,
        };
        Some(Effect::Remember { child: child.clone(), memo: serde_json::to_string(&memo).ok()? })
    }
}

impl Child {
    pub(super) fn new(identity: Identity, role: Role, rank: Ticket, now: Instant) -> Self {
        let policy = role.grant().map(|grant| grant.policy.clone());
        Self {
            trace: ChildStatus::new(identity.id, one_line(&identity.label, 80), policy, now),
            session: identity.session,
            parent: identity.parent,
            role,
            lane: None,
            inbound: false,
            answered_on: None,
            on_trial: false,
            history: History::default(),
            unreachable: Vec::new(),
            strayed: 0,
            step: None,
            asides: Vec::new(),
            idle: false,
            setback: None,
            last_move: None,
            rank,
        }
    }

    /// Such as `"Read the logs" (id)`.
    pub(super) fn name(&self) -> String {
        format!("\"{}\" ({})", self.trace.label, self.trace.id)
    }
}

impl Engine {
    pub(super) fn child_mut(&mut self, id: &Id) -> &mut Child {
        self.children.get_mut(id).expect("a child outlives its requests")
    }

    /// The routes that a child may use, unless it is to stay where the host has it.
    pub(super) fn pool_of<'a>(&'a self, child: &'a Child) -> Option<&'a Rc<Pool>> {
        match &child.role {
            Role::Pooled => self.settings.default_pool.as_ref(),
            Role::Routed { pool, .. } => Some(pool),
            Role::Named | Role::Orphan { .. } => None,
        }
    }

    /// Counts a child as living on `lane`, and no longer where it did.
    pub(super) fn house(&mut self, id: &Id, lane: Option<LaneId>) {
        let child = self.child_mut(id);
        let inbound = lane.is_some() && child.history.is_new();
        let old = std::mem::replace(&mut child.lane, lane);
        let was_inbound = std::mem::replace(&mut child.inbound, inbound);
        if let Some(old) = old {
            let provider = self.network[old].provider;
            self.network[old].residents -= 1;
            self.network[provider].inbound -= usize::from(was_inbound);
        }
        if let Some(lane) = lane {
            let provider = self.network[lane].provider;
            self.network[lane].residents += 1;
            self.network[provider].inbound += usize::from(inbound);
        }
    }

    pub(super) fn setback(&self, route: Option<RouteId>, fault: &Fault) -> Setback {
        let summary = fault.summary();
        let in_full = fault.in_full(self.spend.calendar);
        match route.map(|route| self.network.route_name(route)) {
            Some(route) => {
                Setback { cause: text!("{route}: {}", "{route}：{}", summary), message: format!("{route}: {in_full}") }
            }
            None => Setback { cause: summary, message: in_full },
        }
    }

    /// Notes that a child has no turn to run, so that a slot held for its next attempt is given up.
    pub fn child_idle(&mut self, id: &Id) {
        let Some(child) = self.children.get_mut(id) else { return };
        child.idle = true;
        child.trace.pause(self.now);
        if let Some(step) = child.step {
            self.cancel(step);
        }
        self.flow();
    }

    /// Ends a child with the host's `stop_reason`, or with none forgets one that never started.
    pub fn child_ended(&mut self, id: &Id, stop_reason: Option<&str>) -> Option<RunReport> {
        let child = self.children.get(id)?;
        for ticket in child.step.iter().chain(&child.asides).copied().collect::<Vec<_>>() {
            self.cancel(ticket);
        }
        let lane = self.children[id].lane;
        self.house(id, None);
        let mut child = self.children.remove(id)?;
        let setback = child.setback.take().filter(|_| stop_reason == Some("error"));
        let reason = stop_reason.unwrap_or_default();
        child.trace.pause(self.now);
        child.trace.end = Some(self.now);
        (child.trace.state, child.trace.cause) = match reason {
            "completed" => (ChildState::Finished, None),
            "aborted" => (ChildState::Cancelled, None),
            _ => (
                ChildState::Failed,
                Some(setback.as_ref().map_or_else(|| Text::verbatim(reason), |setback| setback.cause.clone())),
            ),
        };
        let report = child.role.grant().zip(child.answered_on.or(lane)).map(|(grant, lane)| {
            let why = setback.map(|setback| format!(" {}", setback.message)).unwrap_or_default();
            RunReport {
                selection: Echo::new(&grant.policy, self.network.selection(lane)),
                failure: (reason != "completed")
                    .then(|| format!("The subagent did not finish (stop reason: {reason}).{why}")),
            }
        });
        self.leave_session(child, stop_reason.is_some());
        self.flow();
        report
    }
}
