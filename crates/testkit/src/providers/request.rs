//! The record of one request, read from either wire format.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::script::TASK_OPEN;
use super::{Fault, Usage};

/// One request as a provider saw it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its place in the order of arrival, over all providers.
    pub id: usize,
    /// The provider that got it.
    pub provider: String,
    /// The model asked for.
    pub model: String,
    /// The reasoning effort asked for.
    pub effort: Option<String>,
    /// The output cap asked for.
    pub max_tokens: Option<u64>,
    /// The tools on offer.
    pub tools: Arc<[Tool]>,
    /// The conversation, system prompt included.
    pub messages: Arc<[Message]>,
    /// The last [`prompt`](super::prompt) in the conversation. A main agent has none.
    pub task: Option<u32>,
    /// How many rounds of tool calls the agent has made since that prompt, or since it began.
    pub step: usize,
    /// When it arrived.
    pub started: Instant,
    /// When it ended.
    pub ended: Option<Instant>,
    /// What became of it.
    pub outcome: Outcome,
}

/// What became of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It waits at a [`Gate`](super::Gate).
    Held,
    /// It is being answered.
    Open,
    /// It got a whole answer.
    Answered {
        /// The usage that was reported.
        usage: Usage,
        /// Whether the answer called no tool, and so ended the agent's turn.
        last: bool,
    },
    /// The provider failed it.
    Failed(Fault),
    /// The client closed the connection first.
    Closed,
}

/// A tool that a request offered.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The JSON Schema of its arguments, as text.
    pub schema: String,
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The system prompt.
    System,
    /// The user, the parent, or a notice.
    User,
    /// The model's text.
    Assistant,
    /// One of the model's tool calls.
    Call,
    /// A tool's result.
    Tool,
}

/// One piece of a conversation.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text.
    pub text: String,
}

impl Request {
    pub(super) fn read(provider: String, body: &Value) -> Self {
        let system = body.get("system").map(|system| Message { role: Role::System, text: text(system) });
        let messages: Arc<[Message]> = system.into_iter().chain(items(&body["messages"]).flat_map(pieces)).collect();
        let (since, task) =
            messages.iter().enumerate().rev().find_map(|(index, message)| Some((index, task_in(message)?))).unzip();
        let rounds = messages[since.unwrap_or(0)..].windows(2);
        let effort = body["reasoning_effort"].as_str().or(body["output_config"]["effort"].as_str());
        Self {
            id: 0,
            provider,
            model: text(&body["model"]),
            effort: effort.map(Into::into),
            max_tokens: body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64()),
            tools: items(&body["tools"]).map(tool).collect(),
            task,
            step: rounds.filter(|pair| (pair[0].role, pair[1].role) == (Role::Call, Role::Tool)).count(),
            messages,
            started: Instant::now(),
            ended: None,
            outcome: Outcome::Open,
        }
    }

    /// Whether it got a whole answer.
    pub fn answered(&self) -> bool {
        matches!(self.outcome, Outcome::Answered { .. })
    }

    /// Whether it got the answer that finished a child's task.
    pub fn finished(&self) -> bool {
        self.task.is_some() && matches!(self.outcome, Outcome::Answered { last: true, .. })
    }

    /// The tool of this name, if it was offered.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The text of every message from `role`, in order.
    pub fn said(&self, role: Role) -> Vec<&str> {
        let messages = self.messages.iter().filter(|message| message.role == role);
        messages.map(|message| message.text.as_str()).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Content is a string or a list of blocks.
fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        blocks => items(blocks).filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

/// Completions keeps calls and results beside the content; Messages keeps them in it, as blocks.
fn pieces(message: &Value) -> Vec<Message> {
    let role = match message["role"].as_str() {
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        Some("tool") => Role::Tool,
        _ => Role::System,
    };
    let content = &message["content"];
    let blocks = |kind: &'static str| items(content).filter(move |block| block["type"] == kind);
    let results = blocks("tool_result").map(|block| (Role::Tool, text(&block["content"])));
    let own = Some((role, text(content))).filter(|(role, text)| *role == Role::Tool || !text.is_empty());
    let calls = blocks("tool_use").chain(items(&message["tool_calls"])).map(|call| (Role::Call, call.to_string()));
    results.chain(own).chain(calls).map(|(role, text)| Message { role, text }).collect()
}

fn tool(offered: &Value) -> Tool {
    let tool = offered.get("function").unwrap_or(offered);
    Tool {
        name: text(&tool["name"]),
        description: text(&tool["description"]),
        schema: tool.get("parameters").unwrap_or(&tool["input_schema"]).to_string(),
    }
}

fn task_in(message: &Message) -> Option<u32> {
    let (_, rest) = message.text.rsplit_once(TASK_OPEN).filter(|_| message.role == Role::User)?;
    rest.split_once('>')?.0.parse().ok()
}
