//! What the scripted models say: single replies, and the fan-out that most runs are made of.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Fault, Request};

pub(super) const TASK_OPEN: &str = "<task:";

/// The prompt that marks an agent's later requests as [`Request::task`] number `task`.
pub fn prompt(task: u32) -> String {
    format!("Carry out {TASK_OPEN}{task}>.")
}

/// A tool call.
#[derive(Clone, Debug)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its arguments, as an object.
    pub arguments: Value,
}

impl Call {
    /// A call of any tool.
    pub fn new(tool: &str, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments }
    }

    /// A call of a delegation tool, which starts a child labelled `task <task>`.
    pub fn delegate(tool: &str, task: u32) -> Self {
        Self::new(tool, json!({ "description": format!("task {task}"), "prompt": prompt(task) }))
    }

    /// Adds or replaces one argument.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments[name] = value.into();
        self
    }
}

/// The token counts that a provider reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// Prompt tokens that were not cached.
    pub input: u64,
    /// Prompt tokens read from the cache.
    pub cache_read: u64,
    /// Tokens of the answer.
    pub output: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self { input: 1000, cache_read: 0, output: 100 }
    }
}

/// A model's answer to one request.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// What it says.
    pub text: String,
    /// The tools it calls. With none, the agent's turn ends.
    pub calls: Vec<Call>,
    /// What it reports having used.
    pub usage: Usage,
    /// Added to the provider's wait for the first token.
    pub delay: Duration,
    /// A fault for this request alone.
    pub fault: Option<Fault>,
}

impl Reply {
    /// A final answer.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// An answer that calls tools.
    pub fn calls(calls: impl IntoIterator<Item = Call>) -> Self {
        Self { calls: calls.into_iter().collect(), ..Self::text("Working on it.") }
    }

    /// An answer that fails.
    pub fn fault(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::text("Half an answer, and the rest of it.") }
    }

    /// The answer of a child that needs `steps` answers: small tool calls, then `Finished task <n>.`
    pub fn work(request: &Request, steps: usize) -> Self {
        match request.task {
            Some(task) if request.step + 1 >= steps => Self::text(format!("Finished task {task}.")),
            Some(_) => {
                let todo = json!({ "content": format!("step {}", request.step), "status": "in_progress" });
                Self::calls([Call::new("todo_write", json!({ "todos": [todo] }))])
            }
            None => Self::text("Noted."),
        }
    }
}

/// The main agent delegates tasks `0..children` at once, and each child takes `steps` answers.
#[derive(Clone, Debug)]
pub struct FanOut {
    /// The main agent's calls.
    pub calls: Vec<Call>,
    /// The answers that each child needs.
    pub steps: usize,
}

impl FanOut {
    /// A fan-out through the host's `subagent` tool.
    pub fn new(children: u32, steps: usize) -> Self {
        let calls = (0..children).map(|task| Call::delegate("subagent", task)).collect();
        Self { calls, steps }
    }

    /// The script for [`Providers::script`](super::Providers::script).
    pub fn script(self) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
        move |request| {
            let delegates = request.task.is_none() && request.step == 0 && !request.tools.is_empty();
            if delegates { Reply::calls(self.calls.clone()) } else { Reply::work(request, self.steps) }
        }
    }
}
