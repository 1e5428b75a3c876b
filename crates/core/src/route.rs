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
    /// Reads `provider/model`. A model's id may hold more slashes.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (provider, model) = name.split_once('/').map(|(provider, model)| (provider.trim(), model.trim()))?;
        (!provider.is_empty() && !model.is_empty()).then(|| Self { provider: provider.into(), model: model.into() })
    }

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

/// What the host was told of a new child's route, and what shows who said so.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RequestedRoute {
    /// The provider.
    pub provider: Option<Id>,
    /// The model.
    pub model: Option<Id>,
    /// The effort.
    pub reasoning_effort: Option<Id>,
    /// The host's own default route for children, which its tools pass on as if it had been named.
    pub host_default: Option<Route>,
    /// Whether the tool call that starts the child has a model among its arguments.
    pub call_names_model: Option<bool>,
}

impl RequestedRoute {
    /// Whether the child's caller named any part of it.
    pub(crate) fn is_named(&self) -> bool {
        let Self { provider, model, reasoning_effort, host_default, call_names_model } = self;
        let is_default = host_default.as_ref().is_some_and(|route| {
            (provider.as_ref(), model.as_ref()) == (Some(&route.provider), Some(&route.model))
                && *call_names_model != Some(true)
        });
        reasoning_effort.is_some() || (!is_default && (provider.is_some() || model.is_some()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_hosts_default_is_not_a_named_route_unless_the_caller_asked_for_it() {
        let default = json!({ "provider": "a", "model": "m" });
        for (mut requested, is_named) in [
            (json!({}), false),
            (default.clone(), false),
            (json!({ "provider": "a", "model": "m", "callNamesModel": true }), true),
            (json!({ "provider": "a", "model": "m", "reasoningEffort": "low" }), true),
            (json!({ "provider": "a", "model": "other" }), true),
            (json!({ "model": "m" }), true),
        ] {
            requested["hostDefault"] = default.clone();
            assert_eq!(RequestedRoute::deserialize(&requested).unwrap().is_named(), is_named, "{requested}");
        }
    }
}
