//! TypeScript declarations of the types that cross the WebAssembly boundary.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::{
    Aftermath, Arrival, Authorization, Command, CommandReply, Delegation, Failure, HostFacts, InstalledProvider,
    Language, LedgerQuery, LedgerState, ModelCall, ModelFacts, Outbox, PriceList, RunReport, Settlement, Spelling,
    Status, Survey, Tool, UsageReport, retention::Retention,
};

/// One module that exports every boundary type, and the configuration's defaults.
pub fn typescript() -> String {
    type Inputs = (
        Arrival,
        Delegation,
        HostFacts,
        InstalledProvider,
        Language,
        LedgerState,
        ModelCall,
        ModelFacts,
        Settlement,
        Survey,
    );
    type Outputs =
        (Aftermath, Authorization, Command, CommandReply, LedgerQuery, Outbox, RunReport, Status, Tool, UsageReport);
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    declarations.visit::<(Inputs, Outputs, Spelling, PriceList, crate::Episode, crate::Alert, crate::Touchpoint)>();
    declarations.visit::<(crate::cli::Checked, crate::cli::Loaded, crate::cli::Request)>();
    declarations.visit::<(crate::UsageAnswer, crate::UsageRequest, crate::Reply, Retention)>();
    let form = [
        ("DEFAULTS", crate::config::defaults()),
        ("STRATEGIES", crate::config::strategies()),
        ("PULSE_MS", serde_json::json!(crate::time::millis(crate::PULSE))),
        ("RETENTION", serde_json::json!(Retention::default())),
    ]
    .map(|(name, value)| format!("export const {name} = {value:#} as const;\n"));
    let failures = [("ABORTED", Failure::aborted()), ("REROUTED", Failure::rerouted())]
        .map(|(name, failure)| format!("export const {name}: Failure = {};\n", serde_json::json!(failure)));
    declarations.by_name.into_values().chain(form).chain(failures).collect()
}

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type that derives `TS` has a path; the rest are built in.
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            if self.by_name.insert(T::ident(&self.config), declaration).is_some() {
                return;
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}
