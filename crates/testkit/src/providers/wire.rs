//! The two streaming formats, as server-sent events.

use serde_json::{Value, json};

use super::{Reply, Usage};

#[derive(Clone, Copy)]
pub(super) enum Wire {
    /// Chat completions, which the host's pi-ai adapter speaks.
    Completions,
    /// Messages, which the host's own adapter speaks.
    Messages,
}

impl Wire {
    /// What is sent at once, before any token.
    pub(super) fn start(self) -> String {
        match self {
            Self::Completions => ": open\n\n".into(),
            Self::Messages => event(&json!({ "type": "message_start", "message": { "usage": {} } })),
        }
    }

    /// One piece of the answer's text.
    pub(super) fn text(self, text: &str, first: bool) -> String {
        match self {
            Self::Completions => event(&choice(&json!({ "content": text }))),
            Self::Messages if first => block_start(0, &json!({ "type": "text", "text": text })),
            Self::Messages => event(&json!({
                "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": text },
            })),
        }
    }

    /// Everything after the text. `request` keeps the ids of tool calls apart.
    pub(super) fn finish(self, reply: &Reply, request: usize) -> String {
        let Usage { input, cache_read, output } = reply.usage;
        let calls = reply.calls.iter().zip(1..).map(|(call, n)| (n, format!("call{request}n{n}"), call));
        match self {
            Self::Completions => {
                let calls = calls.map(|(n, id, call)| {
                    let function = json!({ "name": call.tool, "arguments": call.arguments.to_string() });
                    json!({ "index": n - 1, "id": id, "type": "function", "function": function })
                });
                let mut last = choice(&json!({ "tool_calls": calls.collect::<Value>() }));
                last["choices"][0]["finish_reason"] = if reply.calls.is_empty() { "stop" } else { "tool_calls" }.into();
                last["usage"] = json!({
                    "prompt_tokens": input + cache_read,
                    "prompt_tokens_details": { "cached_tokens": cache_read },
                    "completion_tokens": output,
                });
                event(&last) + "data: [DONE]\n\n"
            }
            Self::Messages => {
                let text = (!reply.text.is_empty()).then(|| block_stop(0));
                let calls = calls.map(|(n, id, call)| {
                    let block = json!({ "type": "tool_use", "id": id, "name": call.tool, "input": call.arguments });
                    block_start(n, &block) + &block_stop(n)
                });
                let end = json!({
                    "type": "message_delta",
                    "delta": { "stop_reason": if reply.calls.is_empty() { "end_turn" } else { "tool_use" } },
                    "usage": { "input_tokens": input, "cache_read_input_tokens": cache_read, "output_tokens": output },
                });
                let ends = [event(&end), event(&json!({ "type": "message_stop" }))];
                text.into_iter().chain(calls).chain(ends).collect()
            }
        }
    }
}

fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}

fn choice(delta: &Value) -> Value {
    json!({ "id": "scripted", "choices": [{ "index": 0, "delta": delta }] })
}

fn block_start(index: usize, block: &Value) -> String {
    event(&json!({ "type": "content_block_start", "index": index, "content_block": block }))
}

fn block_stop(index: usize) -> String {
    event(&json!({ "type": "content_block_stop", "index": index }))
}
