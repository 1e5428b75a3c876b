//! The configuration, and the host's word on its routes and providers.

use super::Engine;
use crate::{
    config::{Problem, Row, Rows, refusal},
    prices::PriceList,
    profile::Survey,
    protocol::ModelFacts,
    quota::{InstalledProvider, Slips},
    route::Route,
};

impl Engine {
    /// Applies a row given as JSON, or with `None` disables it. Other plugins have `taken` these tool names.
    pub fn configure(&mut self, row: Row, json: Option<&str>, taken: &[String]) {
        let revision = |rows: &Rows| rows.allowlist().map(|list| list.revision.clone());
        let before = revision(&self.rows);
        self.rows.configure(row, json, taken);
        match row {
            Row::Pool => self.pools.set_default(self.rows.pool(), &mut self.capacity),
            Row::Routed if revision(&self.rows) != before => self.children.revoke_rights(),
            Row::Routed => {}
            Row::Limits => self.capacity.set_limits(self.rows.limits().cloned().unwrap_or_default()),
        }
        for route in self.rows.routes() {
            self.capacity.route(&route);
        }
        self.settings_changed();
    }

    /// The texts that a fresh engine must be configured with, in order, for a row to stand as it does in this one.
    pub fn row_history(&self, row: Row) -> Vec<&str> {
        self.rows.history(row)
    }

    /// The problems of a row given as JSON.
    pub fn validate(row: Row, json: &str, taken: &[String]) -> Vec<Problem> {
        Rows::validate(row, json, taken)
    }

    /// Why a row given as JSON may not be saved, if it may not.
    pub fn refusal(row: Row, json: &str, taken: &[String]) -> Option<String> {
        refusal(row, &Self::validate(row, json, taken))
    }

    /// Whether any row asks for anything. If none does, the driver is to leave the host exactly as it is.
    pub fn is_configured(&self) -> bool {
        self.rows.is_configured()
    }

    /// Every route of the default pool and of the policies, once.
    pub fn configured_routes(&self) -> Vec<Route> {
        self.rows.routes()
    }

    /// Takes the host's word on some routes.
    pub fn learn_catalog(&mut self, catalog: Vec<ModelFacts>) {
        for facts in catalog {
            self.capacity.learn_facts(facts);
        }
        self.pools.set_default(self.rows.pool(), &mut self.capacity);
        self.settings_changed();
    }

    /// Whether [`Engine::learn_providers`] needs each provider's models, which some fetch over the network.
    pub fn needs_models(&self) -> bool {
        let routes = self.rows.routes();
        let mut by_model = self.capacity.limits().budgets.iter().filter(|budget| budget.model.is_some());
        by_model.any(|budget| !routes.iter().any(|route| budget.covers(route)))
    }

    /// Checks the names in limits and budgets against what the host has. It is owed after each change to either.
    pub fn learn_providers(&mut self, installed: &[InstalledProvider]) {
        let slips = Slips::find(self.capacity.limits(), installed, &self.rows.routes());
        self.capacity.quota_mut().slips = slips;
        self.capacity.prices_mut().locate(installed.iter().filter_map(|it| Some((it.id.clone(), it.address.clone()?))));
        self.settings_changed();
    }

    /// The price in force on each configured route.
    pub fn prices(&self) -> PriceList {
        self.capacity.prices().list(self.rows.routes(), self.clock.now())
    }

    /// Looks a profile over for rows that never reach the plugin.
    pub fn survey(&mut self, survey: &Survey) {
        self.rows.set_misplaced(survey.leftovers());
        self.settings_changed();
    }

    fn settings_changed(&mut self) {
        self.report_store_faults();
        self.log_new_problems();
        self.scheduler.wake_all();
    }
}
