//! Who may start what through the allowlisted tool.

mod call;
mod grant;
mod menu;
#[cfg(test)]
mod tests;

pub(crate) use self::{call::still_current, grant::Grant};
pub use self::{
    call::{Authorization, CheckedCall, Echo, Permit},
    menu::Tool,
};
use crate::{config::Allowlist, route::Id};

/// The host's tools that start children on routes of the caller's choosing.
pub(crate) const OTHER_DELEGATION_TOOLS: [&str; 4] = ["subagent", "subagent_fork", "workflow", "list_subagent_models"];

pub(crate) const NO_OTHER_WAY: &str =
    "This subagent runs under a model policy and may not delegate with this tool. Do the work yourself.";

/// An agent, as the allowlist sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller<'a> {
    /// 0 for a main agent.
    pub(crate) depth: u64,
    pub(crate) grant: Option<&'a Grant>,
}

/// Why a caller may start nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Denied {
    #[error("Only a main agent, or a subagent that this tool started, may use this tool. Do the work yourself.")]
    Untracked,
    #[error(
        "The model policies have changed since this subagent started, so it may no longer delegate. Do the work yourself."
    )]
    Revoked,
    #[error("This subagent's policy has no spawnableModels, so it may not delegate. Do the work yourself.")]
    Childless,
    #[error("Delegation is limited to depth {0}, which this subagent has reached. Do the work yourself.")]
    TooDeep(u64),
}

impl Caller<'_> {
    /// The policies that it may use; never none.
    fn rights(self, allowlist: &Allowlist) -> Result<&[Id], Denied> {
        if self.depth == 0 {
            return Ok(&allowlist.roots);
        }
        let grant = self.grant.ok_or(Denied::Untracked)?;
        let current = grant.revision.as_ref() == Some(&allowlist.revision);
        let policy = allowlist.policies.get(&grant.policy).filter(|_| current).ok_or(Denied::Revoked)?;
        if policy.spawnable.is_empty() {
            Err(Denied::Childless)
        } else if self.depth >= allowlist.max_depth {
            Err(Denied::TooDeep(allowlist.max_depth))
        } else {
            Ok(&policy.spawnable)
        }
    }
}
