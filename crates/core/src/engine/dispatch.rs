//! Whether a child may start, under which rules, and where.

use std::rc::Rc;

use super::{
    Engine,
    child::{Child, Memo, Role},
};
use crate::{
    policy::{Authorization, Caller, Grant, NO_OTHER_WAY, OTHER_DELEGATION_TOOLS, Tool},
    pool::Pool,
    protocol::{Arrival, Delegation, Dispatch, Identity},
    route::Id,
};

impl Engine {
    /// Decides on a child that is about to start. Unless it is ignored or refused, [`Engine::child_ended`] is owed.
    pub fn dispatch(&mut self, delegation: Delegation) -> Dispatch {
        let identity = delegation.child.clone();
        match self.role_for(delegation) {
            Err(message) => Dispatch::Refuse { message },
            Ok(Role::Named) if !self.is_configured() => Dispatch::Ignore,
            Ok(role) => {
                self.effects.extend(role.remembered(&identity.id));
                let id = self.enrol(identity, role);
                self.choose_start(&id);
                self.start_order(&id)
            }
        }
    }

    fn role_for(&mut self, delegation: Delegation) -> Result<Role, String> {
        let Delegation { child, named, fork, takes_route, call } = delegation;
        if let Some(embargo) = &self.settings.embargo {
            return Err(embargo.clone());
        }
        if let Some(call) = call {
            let (grant, warnings) = call.grant(self.settings.allowlist.config.as_ref())?;
            for warning in warnings {
                self.log(warning);
            }
            return Ok(self.routed(grant));
        }
        if self.children.get(&child.parent).is_some_and(|parent| parent.role.is_routed()) {
            return Err(NO_OTHER_WAY.to_owned());
        }
        let pool = self.settings.pool.config.as_ref();
        if named || !takes_route || (fork && pool.is_some_and(|pool| !pool.forks)) {
            return Ok(Role::Named);
        }
        if let Some(breakage) = self.pool_breakage() {
            return Err(breakage);
        }
        Ok(if pool.is_some() { Role::Pooled } else { Role::Named })
    }

    /// Takes on a child that was not seen to start, under the rules that it started with.
    pub fn arrive(&mut self, arrival: Arrival) -> Dispatch {
        let Arrival { child, memo, routed, selection, max_tokens } = arrival;
        if self.children.contains_key(&child.id) {
            return self.start_order(&child.id);
        }
        let role = match memo.and_then(|memo| serde_json::from_str(&memo).ok()) {
            Some(Memo::Routed(grant)) => self.routed(grant),
            _ if routed => Role::Orphan { max_tokens },
            _ if !self.is_configured() => return Dispatch::Ignore,
            Some(Memo::Pooled) => Role::Pooled,
            None => Role::Named,
        };
        let id = self.enrol(child, role);
        // The host may have dropped its effort, or filled in a default, so its entry is found by route.
        let route = selection.as_ref().and_then(|selection| self.network.find(&selection.route()));
        let exact = selection.map(|selection| self.network.lane(&selection));
        let entries = self.pool_of(&self.children[&id]).into_iter().flat_map(|pool| &pool.entries);
        let listed = entries.map(|entry| entry.lane).filter(|lane| Some(self.network[*lane].route) == route);
        self.house(&id, listed.min_by_key(|lane| Some(*lane) != exact).or(exact));
        self.start_order(&id)
    }

    fn routed(&mut self, grant: Grant) -> Role {
        Role::Routed { pool: Rc::new(Pool::of_policy(&grant.selections, &mut self.network)), grant }
    }

    fn enrol(&mut self, identity: Identity, role: Role) -> Id {
        let id = identity.id.clone();
        let child = Child::new(identity, role, self.next_ticket(), self.now);
        self.join_session(child);
        id
    }

    pub(super) fn start_order(&self, id: &Id) -> Dispatch {
        let child = &self.children[id];
        let own_tool = self.settings.allowlist.config.as_ref().map(|allowlist| &*allowlist.tool_name);
        let hidden =
            OTHER_DELEGATION_TOOLS.into_iter().filter(|tool| child.role.is_routed() && Some(*tool) != own_tool);
        Dispatch::Start {
            selection: self.pool_of(child).and(child.lane).map(|lane| self.network.selection(lane).clone()),
            max_tokens: match &child.role {
                Role::Routed { grant, .. } => grant.max_tokens,
                Role::Orphan { max_tokens } => *max_tokens,
                Role::Named | Role::Pooled => None,
            },
            hidden_tools: hidden.map(str::to_owned).collect(),
        }
    }

    fn caller(&self, agent: &Id, depth: u64) -> Caller<'_> {
        Caller { depth, grant: self.children.get(agent).and_then(|child| child.role.grant()) }
    }

    /// The allowlisted tool as an agent at this `depth` is to be shown it, if at all.
    pub fn tool(&self, agent: &Id, depth: u64) -> Option<Tool> {
        self.caller(agent, depth).tool(self.settings.allowlist.config.as_ref()?)
    }

    /// Judges an agent's call of the tool, with its `arguments` as JSON.
    pub fn authorize(&self, agent: &Id, depth: u64, arguments: &str) -> Authorization {
        let allowlist =
            self.settings.allowlist.config.as_ref().ok_or_else(|| "No model policies are configured.".to_owned());
        match allowlist.and_then(|allowlist| self.caller(agent, depth).authorize(allowlist, arguments)) {
            Ok(permit) => Authorization::Permit(permit),
            Err(message) => Authorization::Refuse { message },
        }
    }

    /// Takes the right to delegate from every running child, for good: undoing the edit does not restore it.
    pub(super) fn revoke_rights(&mut self) {
        for (id, child) in &mut self.children {
            if let Role::Routed { grant, .. } = &mut child.role
                && grant.revision.take().is_some()
            {
                self.effects.extend(child.role.remembered(id));
            }
        }
    }
}
