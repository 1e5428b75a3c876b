//! A running host whose main agent is the test's puppet.
//!
//! Each request of the main agent is held until the test answers it, which also keeps the headless
//! host alive. Children follow the providers' script: two steps each, unless a test says otherwise.

use std::ops::Range;

use serde_json::{Value, json};
use yardmaster_testkit::{
    Call, Fault, Gate, Generation, Home, Host, Provider, Providers, Reply, Request, Role, Template, prompt,
};

use crate::record::Record;
use crate::words::routed;

pub(crate) const MAIN_TASK: &str = "Do as the test says.";

/// Rows of the host that no test uses, and that take a quarter of its start-up.
const UNUSED_ROWS: &str = "remote-access typert-gateway otel session-telemetry-otel skill skill-filesystem tool-skill \
    web web-search-deepseek web-deepseek-api web-fetch-http tool-web mcp-resources plugin-manager command-feedback \
    llm-deepseek-account";

/// A home and its providers, before a host starts.
pub(crate) struct Scene {
    pub(crate) providers: Providers,
    pub(crate) home: Home,
}

impl Scene {
    /// Has `pa`, `pb` and `pc`, with the efforts `low` and `high`, besides `extra`.
    pub(crate) fn new(template: &Template, generation: Generation, extra: &[(&str, Provider)]) -> Self {
        let usual = ["pa", "pb", "pc"].map(|name| (name, Provider::default().efforts(&["low", "high"])));
        let providers = Providers::start(usual.into_iter().chain(extra.iter().cloned())).unwrap();
        providers.script(|request| Reply::work(request, 2));
        Self { home: home_on(template, &providers, generation), providers }
    }

    /// Loads another plugin, whose `apply(ctx)` has this body.
    pub(crate) fn beside(mut self, body: &str) -> Self {
        let source = format!(
            "import {{ LlmError }} from '@deepseek-ai/dsh-llm'
             const isChild = (agent) => agent.session.header.origin === 'subagent'
             export const inject = ['subagents', 'tools']
             export function apply(ctx) {{ {body} }}"
        );
        self.home.plugin("other", &source).unwrap();
        self
    }

    pub(crate) fn start(self, patch: &str) -> World {
        let Self { providers, home } = self;
        home.patch(patch).unwrap();
        let main = hold_main(&providers);
        let world = World { host: home.run(MAIN_TASK).unwrap(), main: Some(main), providers, home };
        world.main();
        world
    }
}

/// A home with the probe, and without the rows that no test uses.
pub(crate) fn home_on(template: &Template, providers: &Providers, generation: Generation) -> Home {
    let mut home = Home::new(template, providers, generation).unwrap().with_probe().unwrap();
    home.overlay(UNUSED_ROWS.split(' ').map(|id| json!({ "id": id, "disabled": true }))).unwrap();
    home
}

pub(crate) fn hold_main(providers: &Providers) -> Gate {
    providers.hold(|request| request.task.is_none() && request.said(Role::User).first() == Some(&MAIN_TASK))
}

pub(crate) struct World {
    pub(crate) host: Host,
    main: Option<Gate>,
    pub(crate) providers: Providers,
    pub(crate) home: Home,
}

/// The main agent.
impl World {
    /// Its next request, once it has made one.
    pub(crate) fn main(&self) -> Request {
        self.main.as_ref().expect("a host that is running").wait(1).unwrap().remove(0)
    }

    /// Has it call tools, without waiting for them.
    pub(crate) fn begin(&self, calls: impl IntoIterator<Item = Call>) {
        self.providers.answer(&self.main(), Reply::calls(calls));
    }

    /// Has it call tools, and returns their results.
    pub(crate) fn call_all(&self, calls: impl IntoIterator<Item = Call>) -> Vec<String> {
        let earlier = self.main().said(Role::Tool).len();
        self.begin(calls);
        self.main().said(Role::Tool)[earlier..].iter().map(ToString::to_string).collect()
    }

    pub(crate) fn call(&self, call: Call) -> String {
        self.call_all([call]).remove(0)
    }

    /// The result of the last tool call that [`begin`](Self::begin) made.
    pub(crate) fn result(&self) -> String {
        last_result(&self.main())
    }

    /// Every notice and tool result that has reached it. It takes a step to collect them.
    pub(crate) fn heard(&self) -> String {
        self.call(Call::new("job_list", json!({})));
        let main = self.main();
        [main.said(Role::User), main.said(Role::Tool)].concat().join("\n")
    }
}

/// Children.
impl World {
    /// Starts children with the `subagent` tool, and returns their ids.
    pub(crate) fn spawn(&self, tasks: Range<u32>) -> Vec<String> {
        let results = self.call_all(tasks.map(|task| Call::delegate("subagent", task)));
        results.iter().map(|result| child_id(result)).collect()
    }

    /// Like [`spawn`](Self::spawn), and waits until they have ended.
    pub(crate) fn fan_out(&self, tasks: Range<u32>) -> Vec<String> {
        let ids = self.spawn(tasks);
        self.settle();
        ids
    }

    /// Runs one child to its end, and returns its id.
    pub(crate) fn run(&self, task: u32) -> String {
        self.fan_out(task..task + 1).remove(0)
    }

    /// Runs a child as another plugin would, naming `options`, and returns the host's result.
    pub(crate) fn delegate(&self, task: u32, options: &Value) -> Value {
        let label = format!("task {task}");
        self.ask("delegate", &json!({ "prompt": prompt(task), "label": label, "agentOptions": options }))
    }

    /// Gives a child that has stopped another task, and waits until it has ended again.
    pub(crate) fn wake(&self, id: &str, task: u32) {
        self.call(Call::new("send_message", json!({ "agent_id": id, "message": prompt(task) })));
        self.settle();
    }

    /// Waits until no child is running.
    pub(crate) fn settle(&self) {
        self.ask("settle", &Value::Null);
    }

    /// Waits until `count` children have asked the host for a model call, sent or not.
    pub(crate) fn asking(&self, count: usize) {
        self.ask("asking", &json!(count));
    }

    pub(crate) fn interrupt(&self, id: &str) {
        self.ask("interrupt", &json!(id));
    }
}

/// The providers.
impl World {
    pub(crate) fn steps(&self, steps: usize) {
        self.providers.script(move |request| Reply::work(request, steps));
    }

    pub(crate) fn fail(&self, provider: &str, fault: Fault) {
        self.providers.change(provider, |provider| provider.fault = Some(fault));
    }

    pub(crate) fn mend(&self, provider: &str) {
        self.providers.change(provider, |provider| provider.fault = None);
    }

    pub(crate) fn hold_children(&self) -> Gate {
        self.providers.hold(|request| request.task.is_some())
    }

    pub(crate) fn hold_task(&self, task: u32) -> Gate {
        self.providers.hold(move |request| request.task == Some(task))
    }

    /// Starts task 0 on `policy`, and holds each of its requests.
    pub(crate) fn puppet(&self, policy: &str) -> Gate {
        let gate = self.hold_task(0);
        self.begin([routed(0, policy, "high")]);
        gate.wait(1).unwrap();
        gate
    }

    /// Answers the one request at `gate` with a tool call, and returns the tool's result.
    pub(crate) fn call_as(&self, gate: &Gate, call: Call) -> String {
        self.providers.answer(&gate.wait(1).unwrap()[0], Reply::calls([call]));
        last_result(&gate.wait(1).unwrap()[0])
    }

    /// The children's requests so far.
    pub(crate) fn record(&self) -> Record {
        Record::of_children(&self.providers.requests())
    }

    /// Waits until the children's requests satisfy `holds`.
    pub(crate) fn until(&self, what: &str, holds: impl Fn(&Record) -> bool) {
        self.providers.wait(what, |requests| holds(&Record::of_children(requests)).then_some(())).unwrap();
    }
}

/// The host.
impl World {
    pub(crate) fn ask(&self, operation: &str, arguments: &Value) -> Value {
        self.host.ask(operation, arguments).unwrap()
    }

    /// Edits the profile's patch by hand, and waits until the host has reloaded it.
    pub(crate) fn edit(&self, patch: &str) {
        self.ask("edit", &json!(patch));
    }

    /// Saves a row as the settings page does. The error is the refusal.
    pub(crate) fn save(&self, row: &str, config: &Value) -> Result<(), String> {
        let saved = self.host.ask("save", &json!({ "row": row, "config": config }));
        saved.map(drop).map_err(|refusal| refusal.to_string())
    }

    /// The text that a slash command answers with.
    pub(crate) fn command(&self, line: &str) -> String {
        let result = self.ask("command", &json!(line));
        result["text"].as_str().unwrap_or_else(|| panic!("{line} gave {result}")).into()
    }

    /// The `data` of each event of one type in a session's log.
    pub(crate) fn logged(&self, session: &str, kind: &str) -> Vec<Value> {
        let events = self.ask("events", &json!(session));
        let events = events.as_array().unwrap().iter().filter(|event| event["type"] == kind);
        events.map(|event| event["data"].clone()).collect()
    }

    /// Runs a statement on the ledger as any other client would, and returns each row as a list.
    pub(crate) fn sql(&self, statement: &str) -> Value {
        self.ask("sql", &json!({ "path": self.home.ledger(), "statement": statement }))
    }

    /// Like [`sql`](Self::sql), once the plugin has written all that it holds.
    pub(crate) fn booked(&self, statement: &str) -> Value {
        self.command("/routes usage");
        self.sql(statement)
    }

    pub(crate) fn session(&self) -> String {
        self.ask("session", &Value::Null).as_str().unwrap().into()
    }

    /// Waits for a line of standard error that contains `text`.
    pub(crate) fn said(&self, text: &str) -> String {
        self.host.wait_stderr(text).unwrap()
    }

    /// Lets the main agent end its turn, and expects the host to exit cleanly once its children have.
    pub(crate) fn finish(&mut self) {
        assert_eq!(self.exit_code(), Some(0));
    }

    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        self.main = None;
        self.host.wait().unwrap().code()
    }

    /// Starts another host in place of one that has ended, in `session` or in a new one.
    pub(crate) fn relaunch(&mut self, session: Option<&str>) {
        self.main = Some(hold_main(&self.providers));
        self.host = session.map_or_else(|| self.home.run(MAIN_TASK), |id| self.home.resume(id, "Go on.")).unwrap();
        self.main();
    }

    /// Ends the host and starts another in the same session.
    pub(crate) fn restart(&mut self) {
        let session = self.session();
        self.finish();
        self.relaunch(Some(&session));
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- requests\n{}--- the host's standard error\n{}", self.record(), self.host.stderr());
        }
    }
}

/// The id in the result of the host's delegation tools.
pub(crate) fn child_id(result: &str) -> String {
    result.strip_prefix("started subagent ").unwrap_or_else(|| panic!("no child started: {result}")).into()
}

fn last_result(request: &Request) -> String {
    request.said(Role::Tool).last().expect("a tool has been called").to_string()
}
