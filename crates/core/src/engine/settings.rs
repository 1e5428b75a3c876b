//! The configuration in force, the host's catalog, and the problems that come of the two.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use crate::{
    config::{Allowlist, Limits, PoolConfig, Problem, Row, RowProblem, Setting, refusal},
    migration::Survey,
    pool::{Pool, Rotation},
    protocol::{Effect, ModelFacts},
    route::Route,
    spend::{Bar, InstalledProvider, Slips},
    text::{Text, text},
};

#[derive(Debug, Default)]
pub(super) struct Settings {
    pub(super) pool: Setting<PoolConfig>,
    pub(super) allowlist: Setting<Allowlist>,
    limits: Setting<Limits>,
    /// Why no child may start: the `yardmaster` row is invalid and may have meant to set budgets.
    pub(super) embargo: Option<String>,
    /// The default pool, less what the host cannot serve.
    pub(super) default_pool: Option<Rc<Pool>>,
    skipped: Vec<Problem>,
    leftovers: Vec<RowProblem>,
    /// Trouble with the host that only the driver can see, by subject.
    complaints: crate::IndexMap<&'static str, RowProblem>,
    /// Problems that have been logged and still stand.
    logged: FxHashSet<RowProblem>,
}

impl Engine {
    /// Applies a row given as JSON, or with `None` disables it. Other plugins have `taken` these tool names.
    pub fn configure(&mut self, row: Row, json: Option<&str>, taken: &[String]) {
        match row {
            Row::Pool => {
                self.settings.pool.update(json.map(PoolConfig::read));
                self.rotation = Rotation::default();
                self.resolve_pool();
            }
            Row::Routed => {
                let revision =
                    |engine: &Self| engine.settings.allowlist.config.as_ref().map(|list| list.revision.clone());
                let before = revision(self);
                self.settings.allowlist.update(json.map(|json| Allowlist::read(json, taken)));
                if revision(self) != before {
                    self.revoke_rights();
                }
            }
            Row::Limits => {
                self.settings.limits.update(json.map(Limits::read));
                let breakage = self.settings.limits.breakage(row);
                self.settings.embargo = breakage.filter(|_| json.is_some_and(Limits::may_have_budgets));
                self.network.set_limits(self.settings.limits.config.clone().unwrap_or_default());
                // They are found again when the host's providers are, since one edit may have changed both.
                self.spend.slips = Slips::default();
                self.spend.recount(&self.network);
                self.effects.push(Effect::Reread);
            }
        }
        for route in self.configured_routes() {
            self.network.route(&route);
        }
        self.settings_changed();
    }

    /// Whether a row was taken as it was last given. If not, a fresh engine needs the last one that was, first.
    pub fn is_valid(&self, row: Row) -> bool {
        match row {
            Row::Pool => self.settings.pool.is_valid(),
            Row::Routed => self.settings.allowlist.is_valid(),
            Row::Limits => self.settings.limits.is_valid(),
        }
    }

    /// The problems of a row given as JSON.
    pub fn validate(row: Row, json: &str, taken: &[String]) -> Vec<Problem> {
        match row {
            Row::Pool => PoolConfig::read(json).problems,
            Row::Routed => Allowlist::read(json, taken).problems,
            Row::Limits => Limits::read(json).problems,
        }
    }

    /// Why a row given as JSON may not be saved, if it may not.
    pub fn refusal(row: Row, json: &str, taken: &[String]) -> Option<String> {
        refusal(row, &Self::validate(row, json, taken))
    }

    /// Whether any row asks for anything. If none does, the driver is to leave the host exactly as it is.
    pub fn is_configured(&self) -> bool {
        let Settings { pool, allowlist, limits, embargo, .. } = &self.settings;
        let refusing = embargo.is_some() || pool.breakage(Row::Pool).is_some();
        pool.config.is_some() || allowlist.config.is_some() || limits.config.is_some() || refusing
    }

    /// Every route of the default pool and of the policies, once.
    pub fn configured_routes(&self) -> Vec<Route> {
        let pooled = self.settings.pool.config.iter().flat_map(|pool| &pool.entries).map(|entry| &entry.route);
        let policies = self.settings.allowlist.config.iter().flat_map(|allowlist| allowlist.policies.values());
        let mut seen = FxHashSet::default();
        pooled
            .chain(policies.flat_map(crate::config::Policy::routes))
            .filter(|route| seen.insert(*route))
            .cloned()
            .collect()
    }

    /// Takes the host's word on some routes.
    pub fn learn_catalog(&mut self, catalog: Vec<ModelFacts>) {
        for facts in catalog {
            let route = self.network.route(&facts.route);
            self.network[route].facts = Some(facts);
        }
        self.resolve_pool();
        self.settings_changed();
    }

    /// Whether [`Engine::learn_providers`] needs each provider's models, which some fetch over the network.
    pub fn needs_models(&self) -> bool {
        let routes = self.configured_routes();
        let mut by_model = self.network.limits().budgets.iter().filter(|budget| budget.model.is_some());
        by_model.any(|budget| !routes.iter().any(|route| budget.covers(route)))
    }

    /// Checks the names in limits and budgets against what the host has. It is owed after each change to either.
    pub fn learn_providers(&mut self, installed: &[InstalledProvider]) {
        self.spend.slips = Slips::find(self.network.limits(), installed, &self.configured_routes());
        self.settings_changed();
    }

    /// Looks a profile over for what an older plugin has left.
    pub fn survey(&mut self, survey: &Survey) {
        self.settings.leftovers = survey.leftovers();
        self.log_new_problems();
    }

    /// Notes that the host would not register the tool for some agent, or with `None` that it now does.
    pub fn tool_rejected(&mut self, why: Option<&str>) {
        let message = why.map(|why| {
            text!(
                "the tool could not be registered ({why}); choose another name",
                "无法注册该工具（{why}）；请换一个名称"
            )
        });
        self.complain("tool", Row::Routed, &["toolName"], message);
    }

    /// Notes that the host starts children in a way that the driver does not know.
    pub fn host_not_understood(&mut self) {
        let message = text!(
            "THIS HOST IS NOT SUPPORTED: it starts subagents in a way that dsh-yardmaster does not know, \
             so no pool, policy or budget applies to them; update the plugin",
            "不支持此宿主：它启动子智能体的方式无法识别，模型池、策略和预算均不会生效；请更新本插件"
        );
        self.complain("host", Row::Limits, &[], Some(message));
    }

    pub(super) fn complain(&mut self, subject: &'static str, row: Row, path: &[&str], message: Option<Text>) {
        let path: Vec<_> = path.iter().map(|key| (*key).into()).collect();
        match message {
            Some(message) => {
                self.settings.complaints.insert(subject, RowProblem { row, problem: Problem::warning(path, message) })
            }
            None => self.settings.complaints.shift_remove(subject),
        };
        self.log_new_problems();
    }

    /// Everything that the owner should mend.
    pub fn problems(&self) -> Vec<RowProblem> {
        let Settings { pool, allowlist, limits, skipped, leftovers, complaints, .. } = &self.settings;
        let rows = [
            (Row::Pool, pool.report()),
            (Row::Pool, skipped.clone()),
            (Row::Routed, allowlist.report()),
            (Row::Limits, limits.report()),
            (Row::Limits, self.unpriced()),
            (Row::Limits, self.spend.slips.problems.clone()),
        ];
        let of_rows = rows
            .into_iter()
            .flat_map(|(row, problems)| problems.into_iter().map(move |problem| RowProblem { row, problem }));
        of_rows.chain(leftovers.iter().chain(complaints.values()).cloned()).collect()
    }

    /// A warning for each cost budget that shuts out a configured route for lack of a price.
    fn unpriced(&self) -> Vec<Problem> {
        let mut first_shut_out = FxHashMap::default();
        for route in self.configured_routes().iter().filter_map(|route| self.network.find(route)) {
            if let Some(Bar::Unpriced(index)) = self.spend.bar(&self.network, route, &"".into(), self.now) {
                first_shut_out.entry(index).or_insert(route);
            }
        }
        let problem = |(index, route): (usize, _)| {
            let name = self.network.route_name(route);
            let why = self.spend.explain(&self.network, Bar::Unpriced(index), self.now);
            Problem::warning(
                ["budgets".into(), index.into()],
                text!("{name} is refused: {}", "{name} 会被拒绝：{}", why),
            )
        };
        first_shut_out.into_iter().map(problem).collect()
    }

    fn resolve_pool(&mut self) {
        let resolved = self.settings.pool.config.as_ref().map(|config| Pool::resolve(config, &mut self.network));
        let (pool, skipped) = resolved.unzip();
        self.settings.default_pool = pool.map(Rc::new);
        self.settings.skipped = skipped.unwrap_or_default();
    }

    /// Why the default pool can take no child, if it is meant to and cannot.
    pub(super) fn pool_breakage(&self) -> Option<String> {
        self.settings.pool.breakage(Row::Pool).or_else(|| {
            self.settings.default_pool.as_ref().filter(|pool| pool.entries.is_empty())?;
            let skipped: Vec<_> = self.settings.skipped.iter().take(10).map(Problem::to_string).collect();
            Some(format!("The host can serve no entry of {}:\n{}", Row::Pool, skipped.join("\n")))
        })
    }

    fn settings_changed(&mut self) {
        self.log_new_problems();
        self.review_all();
        self.flow();
    }

    fn log_new_problems(&mut self) {
        let problems = self.problems();
        let logged = std::mem::replace(&mut self.settings.logged, problems.iter().cloned().collect());
        for problem in problems.iter().filter(|problem| !logged.contains(problem)) {
            // Each line already begins with the name of this row.
            self.log(if problem.row == Row::Limits { problem.problem.to_string() } else { problem.text().en });
        }
    }
}
