//! The rules that a child runs under, and how they are stored for when it is woken.

use serde::{Deserialize, Serialize};

use crate::{
    policy::Grant,
    pool::PoolId,
    protocol::Effect,
    route::Id,
    text::{Text, text},
};

#[derive(Debug)]
pub(crate) enum Role {
    /// Its caller chose its route, or it inherited its parent's.
    Named,
    Pooled,
    Routed {
        grant: Grant,
        pool: PoolId,
    },
    /// Routed, but what it was granted is lost. It keeps its route and its cap, and has no rights.
    Orphan {
        max_tokens: Option<u64>,
    },
}

/// What is stored of a role. Later releases must go on reading this format.
#[derive(Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub(crate) enum Memo {
    Pooled,
    Routed(Grant),
}

impl Role {
    pub(crate) fn grant(&self) -> Option<&Grant> {
        if let Self::Routed { grant, .. } = self { Some(grant) } else { None }
    }

    pub(crate) fn is_routed(&self) -> bool {
        matches!(self, Self::Routed { .. } | Self::Orphan { .. })
    }

    /// The routes that it may use, unless it is to stay where the host has it.
    pub(crate) fn pool(&self) -> Option<PoolId> {
        match self {
            Self::Pooled => Some(PoolId::Default),
            Self::Routed { pool, .. } => Some(*pool),
            Self::Named | Self::Orphan { .. } => None,
        }
    }

    /// Why it is where the host has it, when no route was chosen for it here.
    pub(crate) fn reason_to_stay(&self) -> Text {
        match self {
            Self::Named => text!("its caller named it, or it is its parent's", "由调用方指定，或沿用父智能体的路由"),
            _ => text!("it was woken where it had been", "被唤醒后回到原路由"),
        }
    }

    /// The output cap that its policy sets.
    pub(crate) fn max_tokens(&self) -> Option<u64> {
        match self {
            Self::Routed { grant, .. } => grant.max_tokens,
            Self::Orphan { max_tokens } => *max_tokens,
            Self::Named | Self::Pooled => None,
        }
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
