//! The WebAssembly binding of [`Engine`]: each method converts its arguments, makes one call, and converts
//! the result. What the methods mean is documented on the engine.

use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;
use yardmaster_core::{
    Arrival, ChildStatus, Command, DayTotal, Delegation, Engine, Failure, HostFacts, Id, InstalledProvider, Instant,
    LedgerState, ModelCall, ModelFacts, Period, Prompt, Reply, Route, Row, Settlement, StoredRun, Survey, Ticket,
    Touchpoint, UsageAnswer, cli,
};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "import type * as T from './types.ts';";

#[wasm_bindgen(raw_module = "../host/data.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = readTable)]
    fn read_table(name: &str) -> Result<String, JsValue>;
}

#[wasm_bindgen(start)]
fn start() {
    yardmaster_core::set_data_source(|name| read_table(name).ok());
}

/// See [`yardmaster_core::mask_secrets`].
#[wasm_bindgen(js_name = maskSecrets)]
#[expect(clippy::needless_pass_by_value, reason = "wasm-bindgen passes lists by value")]
pub fn mask_secrets(message: &str, secrets: Vec<String>) -> String {
    yardmaster_core::mask_secrets(message, &secrets)
}

/// See [`Engine::main_tool`].
#[wasm_bindgen(js_name = mainTool, unchecked_return_type = "T.Tool | null")]
pub fn main_tool(json: &str) -> Result<JsValue, JsValue> {
    Ok(Engine::main_tool(json).serialize(&Serializer::json_compatible())?)
}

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
    setClockBehind(ms: u64 = "number") -> "unknown" => engine.set_clock_behind(std::time::Duration::from_millis(ms));
    tick() -> "unknown" => engine.tick();
    outbox() -> "T.Outbox" => engine.outbox();

    configure(row: Row = "T.Row", json: Option<String> = "string | undefined", taken: Vec<String> = "string[]") -> "unknown"
        => engine.configure(row, json.as_deref(), &taken);
    refusal(row: Row = "T.Row", json: String = "string", taken: Vec<String> = "string[]") -> "string | null"
        => Engine::refusal(row, &json, &taken);
    spellings(row: Row = "T.Row", json: String = "string") -> "T.Spelling[]" => yardmaster_core::spellings(row, &json);
    rowHistory(row: Row = "T.Row") -> "string[]" => engine.row_history(row);
    isConfigured() -> "boolean" => engine.is_configured();
    configuredRoutes() -> "T.Route[]" => engine.configured_routes();
    learnCatalog(catalog: Vec<ModelFacts> = "T.ModelFacts[]") -> "unknown" => engine.learn_catalog(catalog);
    needsModels() -> "boolean" => engine.needs_models();
    learnProviders(installed: Vec<InstalledProvider> = "T.InstalledProvider[]") -> "unknown" => engine.learn_providers(&installed);
    survey(survey: Survey = "T.Survey") -> "unknown" => engine.survey(&survey);
    internalError(why: String = "string") -> "unknown" => engine.internal_error(&why);
    toolRejected(why: Option<String> = "string | undefined") -> "unknown" => engine.tool_rejected(why.as_deref());
    touchpoint(touchpoint: Touchpoint = "T.Touchpoint", works: bool = "boolean") -> "unknown" => engine.touchpoint(touchpoint, works);
    runCompleted() -> "unknown" => engine.run_completed();

    tool(agent: Id = "string", depth: u64 = "number") -> "T.Tool | null" => engine.tool(&agent, depth);
    authorize(agent: Id = "string", depth: u64 = "number", json: String = "string") -> "T.Authorization"
        => engine.authorize(&agent, depth, &json);
    dispatch(delegation: Delegation = "T.Delegation") -> "T.Dispatch" => engine.dispatch(delegation);
    routedId(unique: String = "string") -> "string" => Engine::routed_id(&unique);
    sessionOf(lineage: Vec<Id> = "string[]") -> "string | null" => engine.session_of(&lineage);
    mayTakeOn(child: Id = "string") -> "boolean" => engine.may_take_on(&child);
    outsideRefusal(session: Id = "string") -> "string | null" => engine.outside_refusal(&session);
    arrive(arrival: Arrival = "T.Arrival") -> "T.Dispatch" => engine.arrive(arrival);
    hold(child: Id = "string") -> "boolean" => engine.hold(&child);
    plan(child: Id = "string") -> "T.Selection | null" => engine.plan(&child);
    turnFailed(child: Id = "string", failure: Failure = "T.Failure") -> "T.Aftermath | null"
        => engine.turn_failed(&child, &failure);
    childIdle(child: Id = "string") -> "unknown" => engine.child_idle(&child);
    childEnded(child: Id = "string", reason: Option<String> = "string | undefined") -> "T.RunReport | null"
        => engine.child_ended(&child, reason.as_deref());

    request(call: ModelCall = "T.ModelCall") -> "T.Ticket | null" => engine.request(call);
    outputCap(child: Id = "string", requested: Option<u64> = "number | undefined") -> "number | null"
        => engine.output_cap(&child, requested);
    progress(ticket: Ticket = "T.Ticket", tail: String = "string") -> "unknown" => engine.progress(ticket, &tail);
    streamed(ticket: Ticket = "T.Ticket", bytes: u64 = "number") -> "unknown" => engine.streamed(ticket, bytes);
    settle(ticket: Ticket = "T.Ticket", settlement: Settlement = "T.Settlement") -> "T.Failure | null"
        => engine.settle(ticket, &settlement);
    mainSent(provider: Id = "string", session: Option<Id> = "string | undefined") -> "unknown"
        => engine.main_sent(&provider, session.as_ref());
    mainProgressed(provider: Id = "string") -> "unknown" => engine.main_progressed(&provider);
    hasPlan(provider: Id = "string") -> "boolean" => engine.has_plan(&provider);
    mainUsed(route: Route = "T.Route", prompt: Prompt = "T.Prompt", settlement: Settlement = "T.Settlement") -> "unknown"
        => engine.main_used(&route, prompt, &settlement);
    mainSettled(provider: Id = "string") -> "unknown" => engine.main_settled(&provider);
    mainLeft(session: Id = "string") -> "unknown" => engine.main_left(&session);

    join(id: Id = "string", name: String = "string") -> "unknown" => engine.join(id, name);
    catchUp(session: Option<Id> = "string | undefined") -> "boolean" => engine.catch_up(session.as_ref());
    exchanged(host: String = "string", reply: Reply = "T.Reply") -> "unknown" => engine.exchanged(&host, reply);
    storeChanged() -> "unknown" => engine.store_changed();
    absorbLedger(state: LedgerState = "T.LedgerState") -> "unknown" => engine.absorb_ledger(&state);
    ledgerFault(why: Option<String> = "string | undefined") -> "unknown" => engine.ledger_fault(why);
    leave() -> "T.Exchange | null" => engine.leave();

    problems() -> "T.RowProblem[]" => engine.problems();
    observedProblems() -> "T.RowProblem[]" => engine.observed_problems();
    status(session: Option<Id> = "string | undefined") -> "T.Status" => engine.status(session.as_ref());
    expectWork() -> "unknown" => engine.expect_work();
    usageRequest(provider: Id = "string", baseUrl: Option<String> = "string | undefined") -> "T.UsageRequest | null"
        => engine.usage_request(&provider, baseUrl.as_deref());
    usageRead(provider: Id = "string", answers: Vec<UsageAnswer> = "T.UsageAnswer[]") -> "unknown"
        => engine.usage_read(&provider, &answers);
    prices() -> "T.PriceList" => engine.prices();
    lacksRuns(agent: Id = "string") -> "boolean" => engine.lacks_runs(&agent);
    recallRuns(agent: Id = "string", stored: Vec<StoredRun> = "T.StoredRun[]") -> "unknown" => engine.recall_runs(&agent, &stored);
    alerts() -> "T.Alert[]" => engine.alerts();
    whereabouts(child: Id = "string") -> "T.Placement | null"
        => engine.run_of(&child, None).and_then(ChildStatus::whereabouts);
    story(child: Id = "string", start: Instant = "T.Instant") -> "T.Episode[] | null"
        => engine.run_of(&child, Some(start)).map(ChildStatus::story);
    firstDay(period: Period = "T.Period") -> "string" => engine.first_day(period);
    usage(period: Period = "T.Period", days: Vec<DayTotal> = "T.Total<string>[]", session: Option<Id> = "string | undefined")
        -> "T.UsageReport" => engine.usage(period, &days, session.as_ref());
    reset(route: Option<Route> = "T.Route | undefined") -> "unknown" => engine.reset(route.as_ref());
    parseCommand(input: String = "string") -> "T.Command" => Command::parse(&input);
    command(command: Command = "T.Command", host: HostFacts = "T.HostFacts") -> "T.CommandReply" => engine.command(&command, &host);

    cliRequest(words: Vec<String> = "string[]") -> "T.Request" => cli::Request::parse(&words);
    cliCheck(targets: Vec<cli::Checked> = "T.Checked[]", only: Option<String> = "string | undefined") -> "T.Answer"
        => cli::check(engine, &targets, only.as_deref());
    cliLoad(profiles: Vec<cli::Checked> = "T.Checked[]", wanted: Option<String> = "string | undefined") -> "T.Loaded"
        => cli::load(engine, &profiles, wanted.as_deref());
    cliStatus() -> "T.Answer" => cli::status(engine);
    cliUsage(period: Period = "T.Period", days: Vec<DayTotal> = "T.Total<string>[]") -> "T.Answer"
        => cli::usage(engine, period, &days);
    cliUnreached() -> "T.Answer | null" => cli::unreached(engine);
    cliReset(name: String = "string") -> "T.Answer" => cli::reset(engine, name);
    cliReceipt(session: Option<String> = "string | undefined", runs: Vec<String> = "string[]") -> "T.Answer"
        => cli::receipt(engine, session, &runs);
    cliWhy(name: String = "string", runs: Vec<String> = "string[]") -> "T.Answer" => cli::why(engine, &name, &runs);
}
