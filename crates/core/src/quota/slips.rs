//! Limits and budgets that name a provider or a model that the host does not have, and so limit nothing.
//!
//! A misspelt budget would let money be spent by accident, so the routes that it may have meant are refused.

use serde::Deserialize;
use ts_rs::TS;

use crate::{
    config::{Budget, Limits, PathStep, Problem, nearest},
    route::{Id, Route},
    text::{Text, listed, text},
};

/// Names that one slip is taken to be for, at most.
const MOST_GUESSES: usize = 8;

/// A provider that the host has.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct InstalledProvider {
    /// Its id.
    pub id: Id,
    /// The models that it advertises; none if it does not say, or was not asked.
    pub models: Vec<Id>,
    /// Its base URL, if the host says.
    #[ts(optional)]
    pub address: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Slips {
    pub(crate) problems: Vec<Problem>,
    /// What a budget may have been meant as, with its position.
    meant: Vec<(usize, Budget)>,
}

impl Slips {
    /// A provider may serve models that it does not advertise, so `configured` routes count as real.
    pub(crate) fn find(limits: &Limits, installed: &[InstalledProvider], configured: &[Route]) -> Self {
        let mut slips = Self::default();
        let providers: Vec<_> = installed.iter().map(|provider| &provider.id).collect();
        let no_provider = |id: &Id| text!("the host has no provider {id}", "宿主中没有提供商 {id}");
        for id in limits.providers.keys().filter(|id| !providers.contains(id)) {
            slips.warn(["providers".into(), (**id).into()], &no_provider(id), &guesses(id, &providers), false);
        }
        let routes = |it: &InstalledProvider| -> Vec<_> {
            it.models.iter().map(|model| Route { provider: it.id.clone(), model: model.clone() }).collect()
        };
        let used = configured.iter().filter(|route| providers.contains(&&route.provider)).cloned();
        let known: Vec<_> = used.chain(installed.iter().flat_map(routes)).collect();
        for (index, budget) in limits.budgets.iter().enumerate() {
            let path = |key: &str| ["budgets".into(), index.into(), key.into()];
            if known.iter().any(|route| budget.covers(route)) {
                continue;
            }
            if let Some(id) = budget.provider.as_ref().filter(|id| !providers.contains(id)) {
                let near = guesses(id, &providers);
                slips.warn(path("provider"), &no_provider(id), &near, true);
                slips.meant.extend(near.into_iter().map(|id| (index, Budget { provider: Some(id), ..budget.clone() })));
            } else if let Some(id) = &budget.model {
                let under = |provider: &Id| budget.provider.as_ref().is_none_or(|own| own == provider);
                let models: Vec<_> = known.iter().filter(|it| under(&it.provider)).map(|it| &it.model).collect();
                if !models.is_empty() {
                    let near = guesses(id, &models);
                    let fault = text!("no provider under it lists a model {id}", "其涵盖的提供商均未列出模型 {id}");
                    slips.warn(path("model"), &fault, &near, true);
                    slips
                        .meant
                        .extend(near.into_iter().map(|id| (index, Budget { model: Some(id), ..budget.clone() })));
                }
            }
        }
        slips
    }

    /// The position of a misspelt budget that may have been meant for `route`.
    pub(super) fn suspect(&self, route: &Route) -> Option<usize> {
        self.meant.iter().find(|(_, budget)| budget.covers(route)).map(|(index, _)| *index)
    }

    fn warn(&mut self, path: impl Into<Vec<PathStep>>, fault: &Text, near: &[Id], refuses: bool) {
        let mend = match listed(near) {
            _ if near.is_empty() => text!("mend the id or remove it", "请修正 ID 或将其删除"),
            near if refuses => text!(
                "did you mean {near}? Until it is mended, subagents are refused there",
                "是否想写 {near}？修正之前，子智能体不能使用相应路由"
            ),
            near => text!("did you mean {near}?", "是否想写 {near}？"),
        };
        let message = text!("{}, so this limits nothing; {}", "{}，因此该项不起作用；{}", fault, mend);
        self.problems.push(Problem::warning(path.into(), message));
    }
}

fn guesses(slip: &Id, known: &[&Id]) -> Vec<Id> {
    let near = known.iter().filter(|name| nearest(slip, std::iter::once(&****name)).is_some());
    let distinct: indexmap::IndexSet<Id, rustc_hash::FxBuildHasher> = near.map(|name| (*name).clone()).collect();
    distinct.into_iter().take(MOST_GUESSES).collect()
}
