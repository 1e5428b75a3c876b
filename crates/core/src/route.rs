//! Where a request goes.

use std::{fmt, rc::Rc};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The name of a provider, model, effort, policy, child or session. Cheap to clone.
pub type Id = Rc<str>;

/// A provider and one of its models.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Route {
    /// The host's id of the provider.
    pub provider: Id,
    /// The provider's id of the model.
    pub model: Id,
}

/// A route and an effort, in the shape that the host takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// The host's id of the provider.
    pub provider: Id,
    /// The provider's id of the model.
    pub model: Id,
    /// None leaves the effort to the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub reasoning_effort: Option<Id>,
}

impl Route {
    /// This route at an effort.
    pub fn at(&self, reasoning_effort: Option<Id>) -> Selection {
        Selection { provider: self.provider.clone(), model: self.model.clone(), reasoning_effort }
    }
}

impl Selection {
    /// The route, without the effort.
    pub fn route(&self) -> Route {
        Route { provider: self.provider.clone(), model: self.model.clone() }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}
