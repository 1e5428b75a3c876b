//! The WebAssembly binding of [`Engine`]: each method converts its arguments, makes one call, and converts
//! the result. What the methods mean is documented on the engine.

use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;
use yardmaster_core::{
    Arrival, Command, DayTotal, Delegation, Engine, Failure, HostFacts, Id, InstalledProvider, Instant, LedgerState,
    ModelCall, ModelFacts, Period, Route, Row, Settlement, Survey, Ticket,
};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "import type * as T from './types.ts';";

/// One engine.
#[wasm_bindgen]
pub struct Core(Engine);

#[wasm_bindgen]
impl Core {
    /// An engine with every row disabled.
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u32) -> Self {
        Self(Engine::new(seed.into()))
    }
}

/// Declares methods as `name(argument: RustType = "TypeScript type") -> "TypeScript type" => call`.
macro_rules! methods {
    ($engine:ident; $($name:ident($($argument:ident: $rust:ty = $script:literal),*) -> $returns:literal => $call:expr;)*) => {
        #[wasm_bindgen]
        #[allow(missing_docs, non_snake_case, unused_variables, reason = "a table of JavaScript names")]
        impl Core {$(
            #[wasm_bindgen(unchecked_return_type = $returns)]
            pub fn $name(
                &mut self,
                $(#[wasm_bindgen(unchecked_param_type = $script)] $argument: JsValue),*
            ) -> Result<JsValue, JsValue> {
                $(let $argument: $rust = from_value($argument)?;)*
                let $engine = &mut self.0;
                Ok($call.serialize(&Serializer::json_compatible())?)
            }
        )*}
    };
}

methods! { engine;
    at(now: Instant = "T.Instant") -> "unknown" => { engine.at(now); };
    setUtcOffset(minutes: i32 = "number") -> "unknown" => engine.set_utc_offset(minutes);
    tick() -> "unknown" => engine.tick();
    outbox() -> "T.Outbox" => engine.outbox();

    configure(row: Row = "T.Row", json: Option<String> = "string | undefined", taken: Vec<String> = "string[]") -> "unknown"
        => engine.configure(row, json.as_deref(), &taken);
    validate(row: Row = "T.Row", json: String = "string", taken: Vec<String> = "string[]") -> "T.Problem[]"
        => Engine::validate(row, &json, &taken);
    refusal(row: Row = "T.Row", json: String = "string", taken: Vec<String> = "string[]") -> "string | null"
        => Engine::refusal(row, &json, &taken);
    isValid(row: Row = "T.Row") -> "boolean" => engine.is_valid(row);
    isConfigured() -> "boolean" => engine.is_configured();
    configuredRoutes() -> "T.Route[]" => engine.configured_routes();
    learnCatalog(catalog: Vec<ModelFacts> = "T.ModelFacts[]") -> "unknown" => engine.learn_catalog(catalog);
    needsModels() -> "boolean" => engine.needs_models();
    learnProviders(installed: Vec<InstalledProvider> = "T.InstalledProvider[]") -> "unknown" => engine.learn_providers(&installed);
    survey(survey: Survey = "T.Survey") -> "unknown" => engine.survey(&survey);
    toolRejected(why: Option<String> = "string | undefined") -> "unknown" => engine.tool_rejected(why.as_deref());
    hostNotUnderstood() -> "unknown" => engine.host_not_understood();

    tool(agent: Id = "string", depth: u64 = "number") -> "T.Tool | null" => engine.tool(&agent, depth);
    authorize(agent: Id = "string", depth: u64 = "number", json: String = "string") -> "T.Authorization"
        => engine.authorize(&agent, depth, &json);
    dispatch(delegation: Delegation = "T.Delegation") -> "T.Dispatch" => engine.dispatch(delegation);
    arrive(arrival: Arrival = "T.Arrival") -> "T.Dispatch" => engine.arrive(arrival);
    hold(child: Id = "string") -> "boolean" => engine.hold(&child);
    plan(child: Id = "string") -> "T.Selection | null" => engine.plan(&child);
    turnFailed(child: Id = "string", failure: Failure = "T.Failure") -> "T.Aftermath | null"
        => engine.turn_failed(&child, &failure);
    childIdle(child: Id = "string") -> "unknown" => engine.child_idle(&child);
    childEnded(child: Id = "string", reason: Option<String> = "string | undefined") -> "T.RunReport | null"
        => engine.child_ended(&child, reason.as_deref());

    request(call: ModelCall = "T.ModelCall") -> "T.Ticket | null" => engine.request(call);
    progress(ticket: Ticket = "T.Ticket") -> "unknown" => engine.progress(ticket);
    silent(ticket: Ticket = "T.Ticket") -> "unknown" => engine.silent(ticket);
    settle(ticket: Ticket = "T.Ticket", settlement: Settlement = "T.Settlement") -> "unknown" => engine.settle(ticket, settlement);
    mainSent(provider: Id = "string", session: Option<Id> = "string | undefined") -> "unknown"
        => engine.main_sent(&provider, session.as_ref());
    mainSettled(provider: Id = "string") -> "unknown" => engine.main_settled(&provider);
    mainLeft(session: Id = "string") -> "unknown" => engine.main_left(&session);

    ledgerQuery() -> "T.LedgerQuery" => engine.ledger_query();
    absorb(state: LedgerState = "T.LedgerState") -> "unknown" => engine.absorb(&state);
    ledgerFault(why: Option<String> = "string | undefined") -> "unknown" => engine.ledger_fault(why.as_deref());

    problems() -> "T.RowProblem[]" => engine.problems();
    status(session: Option<Id> = "string | undefined") -> "T.Status" => engine.status(session.as_ref());
    firstDay(period: Period = "T.Period") -> "string" => engine.first_day(period);
    usage(period: Period = "T.Period", days: Vec<DayTotal> = "T.Total<string>[]", session: Option<Id> = "string | undefined")
        -> "T.UsageReport" => engine.usage(period, &days, session.as_ref());
    reset(route: Option<Route> = "T.Route | undefined") -> "unknown" => engine.reset(route.as_ref());
    parseCommand(input: String = "string") -> "T.Command" => Command::parse(&input);
    command(command: Command = "T.Command", host: HostFacts = "T.HostFacts") -> "T.CommandReply" => engine.command(&command, &host);
}
