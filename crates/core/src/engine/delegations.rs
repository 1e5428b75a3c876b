//! Whether a child may start, under which rules and where, and how it ends.

use super::Engine;
use crate::{
    children::{Memo, Release, Role, Setback},
    config::{Allowlist, Row},
    policy::{Authorization, Caller, Echo, Grant, NO_OTHER_WAY, OTHER_DELEGATION_TOOLS, Tool, still_current},
    protocol::{Arrival, Delegation, Dispatch, Effect, RunReport},
    route::Id,
    text::{Text, one_line, text},
};

/// Marks the id of a routed child, so that it cannot slip its policy even if its memo is lost.
const ROUTED_PREFIX: &str = "routed-";
const NO_PLACE: &str = "The host's maxActiveSubagents is reached, and no other subagent is running that could make \
                        room. Finish or stop the idle ones, or raise the limit.";

/// A refusal for the owner to read. Its words are written for a model, and so only in English.
fn refusal_cause(message: &str) -> Text {
    let line = one_line(message, 160);
    text!("{line}", "委派被拒绝，父智能体收到的原文为“{line}”")
}

impl Engine {
    /// Decides on a child that is about to start. Unless it is ignored or refused, [`Engine::child_ended`] is owed.
    pub fn dispatch(&mut self, delegation: Delegation) -> Dispatch {
        let (identity, id) = (delegation.child.clone(), delegation.child.id.clone());
        let policy = delegation.call.as_ref().map(|call| call.permit.echo.id.clone());
        match self.role_for(delegation) {
            // A call of a tool that the caller was never offered is its own slip, not a delegation that was lost.
            Err(message) if message == NO_OTHER_WAY => Dispatch::Refuse { message },
            Err(message) => {
                self.children.refuse(&identity, policy, refusal_cause(&message), self.clock.now());
                Dispatch::Refuse { message }
            }
            Ok(Role::Named) if !self.is_configured() => Dispatch::Ignore,
            Ok(role) => {
                let (scheduler, cx) = &mut self.parts();
                cx.children.start(identity, role, cx.now);
                scheduler.choose_start(&id, cx);
                cx.children.store_run(&id);
                self.start_order(&id)
            }
        }
    }

    /// Why a child of `session` that would run in another program may not start, if it may not.
    ///
    /// Its requests cannot be counted, which the owner of a budget is told.
    pub fn outside_refusal(&mut self, session: &Id) -> Option<String> {
        let warning = text!(
            "subagents that run in another program, such as another agent's command line, cannot be counted; they are \
             refused only while a budget over all routes is spent",
            "在其他程序（如另一个智能体的命令行）中运行的子智能体无法计入预算；仅在涵盖全部路由的预算用尽时才会被拒绝"
        );
        let has_budgets = !self.capacity.limits().budgets.is_empty();
        self.complain("outside", Row::Limits, &["budgets"], has_budgets.then_some(warning));
        let quota = self.capacity.quota();
        quota.bar_on_all(session, self.clock.now()).map(|bar| format!("Not started: {}.", quota.explain(bar)))
    }

    fn role_for(&mut self, delegation: Delegation) -> Result<Role, String> {
        let Delegation { child, requested, fork, takes_route, call } = delegation;
        if let Some(refusal) = self.rows.refuses_all() {
            return Err(refusal);
        }
        if let Some(call) = call {
            let (grant, warnings) = call.grant(self.rows.allowlist())?;
            self.log(warnings);
            return Ok(self.routed(grant));
        }
        if self.children.get(&child.parent).is_some_and(|parent| parent.role().is_routed()) {
            return Err(NO_OTHER_WAY.to_owned());
        }
        if requested.is_named() || !takes_route || (fork && self.rows.pool().is_some_and(|pool| !pool.forks)) {
            return Ok(Role::Named);
        }
        match self.parts().1.refusal(&Role::Pooled) {
            Some(refusal) => Err(refusal),
            None => Ok(if self.rows.pool().is_some() { Role::Pooled } else { Role::Named }),
        }
    }

    /// The id for a child of the allowlisted tool, made from one that is `unique`.
    pub fn routed_id(unique: &str) -> Id {
        format!("{ROUTED_PREFIX}{unique}").into()
    }

    /// The session of an agent, given its id and then those of as many of its ancestors as the host still has.
    pub fn session_of(&self, lineage: &[Id]) -> Option<Id> {
        let known = lineage.iter().find_map(|id| self.children.get(id));
        known.map(|child| &child.session).or(lineage.last()).cloned()
    }

    /// Whether [`Engine::arrive`] may take this child on, so that its memo is worth reading.
    pub fn may_take_on(&self, id: &Id) -> bool {
        self.is_configured() || id.starts_with(ROUTED_PREFIX)
    }

    /// Takes on a child that was not seen to start, under the rules that it started with.
    pub fn arrive(&mut self, arrival: Arrival) -> Dispatch {
        let Arrival { child, memo, selection, max_tokens } = arrival;
        let id = child.id.clone();
        if self.children.get(&id).is_some() {
            return self.start_order(&id);
        }
        let role = match memo.and_then(|memo| serde_json::from_str(&memo).ok()) {
            Some(Memo::Routed(grant)) => self.routed(grant),
            _ if id.starts_with(ROUTED_PREFIX) => Role::Orphan { max_tokens },
            _ if !self.is_configured() => return Dispatch::Ignore,
            Some(Memo::Pooled) => Role::Pooled,
            None => Role::Named,
        };
        // The host may have dropped its effort, or filled in a default, so its entry is found by route.
        let pool = role.pool().and_then(|pool| self.pools.get(pool));
        let target = selection.map(|selection| self.capacity.target(&selection));
        let listed = pool.zip(target).and_then(|(pool, target)| pool.entry(target)).map(|entry| entry.target);
        self.children.wake(child, role, self.clock.now());
        self.children[&id].seat_at(listed.or(target), &self.capacity);
        self.children.store_run(&id);
        self.start_order(&id)
    }

    fn routed(&mut self, grant: Grant) -> Role {
        Role::Routed { pool: self.pools.of_policy(grant.pool(), &mut self.capacity), grant }
    }

    fn start_order(&self, id: &Id) -> Dispatch {
        let child = &self.children[id];
        let own_tool = self.rows.allowlist().map(|allowlist| &*allowlist.tool_name);
        let hidden =
            OTHER_DELEGATION_TOOLS.into_iter().filter(|tool| child.role().is_routed() && Some(*tool) != own_tool);
        let pool = child.role().pool().and_then(|pool| self.pools.get(pool));
        let selection = pool.and(child.target()).map(|target| self.capacity.selection(target).clone());
        Dispatch::Start {
            echo: child.role().grant().zip(selection.as_ref()).map(|(grant, start)| Echo::new(&grant.policy, start)),
            selection,
            max_tokens: self.output_cap(id, None),
            hidden_tools: hidden.map(str::to_owned).collect(),
        }
    }

    /// Whether a child that the host had no place for is to wait. If so, an [`Effect::Release`] follows.
    pub fn hold(&mut self, id: &Id) -> bool {
        let pool = self.children.get(id).and_then(|child| self.pools.get(child.role().pool()?));
        pool.is_some() && self.children.hold(id, self.clock.now())
    }

    pub(super) fn release_held(&mut self) {
        for release in self.children.take_releases(self.capacity.limits().max_wait, self.clock.now()) {
            let (child, refusal) = match release {
                Release::Retry(child) if self.children.get(&child).is_none() => continue,
                Release::Retry(child) => (child.clone(), self.refresh(&child).err()),
                Release::Stuck(child) => (child, Some(NO_PLACE.to_owned())),
            };
            if let Some(message) = &refusal {
                self.children[&child].turn_failed(Setback::new(refusal_cause(message), message.clone()));
            }
            let dispatch = refusal.map_or_else(|| self.start_order(&child), |message| Dispatch::Refuse { message });
            self.effects.push(Effect::Release { child, dispatch });
        }
    }

    /// Brings a held child up to date with all that has changed while it waited.
    fn refresh(&mut self, id: &Id) -> Result<(), String> {
        let (scheduler, cx) = &mut self.parts();
        let role = cx.children[id].role();
        if let Some(grant) = role.grant() {
            still_current(grant.revision.as_ref(), cx.rows.allowlist())?;
        }
        cx.refusal(role).map_or(Ok(()), Err)?;
        scheduler.refresh_start(id, cx);
        Ok(())
    }

    /// Notes that a child has no turn to run, so that a slot held for its next attempt is given up.
    pub fn child_idle(&mut self, id: &Id) {
        let (scheduler, cx) = &mut self.parts();
        scheduler.cancel(id, false, cx);
        if let Some(child) = cx.children.get_mut(id) {
            child.rest(cx.now);
        }
    }

    /// Ends a child with the host's `stop_reason`, or with none one that never started.
    pub fn child_ended(&mut self, id: &Id, stop_reason: Option<&str>) -> Option<RunReport> {
        let (scheduler, cx) = &mut self.parts();
        scheduler.cancel(id, true, cx);
        cx.children.end(id, stop_reason, cx.capacity, cx.now)
    }

    fn caller(&self, agent: &Id, depth: u64) -> Caller<'_> {
        Caller { depth, grant: self.children.get(agent).and_then(|child| child.role().grant()) }
    }

    /// The allowlisted tool as an agent at this `depth` is to be shown it, if at all.
    pub fn tool(&self, agent: &Id, depth: u64) -> Option<Tool> {
        self.caller(agent, depth).tool(self.rows.allowlist()?)
    }

    /// The tool that a main agent is shown under a row given as JSON. Its first request need not wait for an engine.
    pub fn main_tool(json: &str) -> Option<Tool> {
        Caller { depth: 0, grant: None }.tool(&Allowlist::read(json, &[]).config?)
    }

    /// Judges an agent's call of the tool, with its `arguments` as JSON.
    pub fn authorize(&self, agent: &Id, depth: u64, arguments: &str) -> Authorization {
        let allowlist = self.rows.allowlist().ok_or_else(|| "No model policies are configured.".to_owned());
        match allowlist.and_then(|allowlist| self.caller(agent, depth).authorize(allowlist, arguments)) {
            Ok(permit) => Authorization::Permit(permit),
            Err(message) => Authorization::Refuse { message },
        }
    }
}
