//! Reads a failed request once, into what it means for the child and for the route.
//!
//! The host's code is only a hint: it files plan limits as bad keys or passing throttles, and its
//! adapter for third parties goes by any number that it finds in the message.

mod phrases;
mod redact;
mod reset;

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::phrases::{BAD_KEY, BUSY, CAPPED, MODERATED, NO_MONEY, TOO_FAST, UNWELL};
pub(crate) use self::redact::redact;
use crate::{
    text::{Text, clip, one_line, text},
    time::{Calendar, Instant, seconds},
};

/// Providers say what matters first; the rest may be a whole HTML page.
const CHARS_READ: usize = 2000;

/// A failed request, as the host reports it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Failure {
    /// The host's classification, from an open set.
    pub code: String,
    /// The provider's or the adapter's words.
    pub message: String,
    /// The HTTP status, where the adapter keeps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// `Retry-After`, where the adapter keeps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_retry_after_ms: Option<f64>,
}

impl Failure {
    /// A failure with no status and no `Retry-After`.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), ..Self::default() }
    }
}

/// What a failure says about its route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Passing,
    Throttled,
    PlanSpent,
    Credential,
    /// The request's own fault, or its caller's wish.
    Own,
    Other,
}

/// A failure that has been read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: Kind,
    pub(crate) code: String,
    /// The provider's words on one line, with anything like a credential masked.
    pub(crate) detail: String,
    /// When the provider says to come back.
    pub(crate) resets_at: Option<Instant>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a tested constant")
}

static STATUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\D{0,40}?(?:status|code|http|error|failed))?\W{0,4}([45]\d\d)\b"));

impl Fault {
    pub(crate) fn read(failure: &Failure, now: Instant, calendar: Calendar) -> Self {
        let message = clip(&failure.message, CHARS_READ);
        let lower = message.to_lowercase();
        let status = failure.status.or_else(|| STATUS.captures(&lower)?[1].parse().ok());
        let kind = classify(&failure.code, status, &lower);
        let header =
            failure.provider_retry_after_ms.filter(|wait| *wait > 0.0).map(|wait| now + seconds(wait / 1000.0));
        let stated = matches!(kind, Kind::Throttled | Kind::PlanSpent).then(|| reset::find(&lower, now, calendar));
        Self {
            kind,
            code: one_line(&failure.code, 64),
            detail: redact(message),
            resets_at: header.max(stated.flatten()),
        }
    }

    /// Whether the child tries again under the engine's care, in a pool that also switches on the `extra` codes.
    pub(crate) fn switches(&self, extra: &[String]) -> bool {
        match self.kind {
            Kind::Passing | Kind::Throttled | Kind::PlanSpent => true,
            Kind::Credential | Kind::Own | Kind::Other => extra.contains(&self.code),
        }
    }

    /// The kind and the code, without the provider's words, which may quote a prompt.
    pub(crate) fn summary(&self) -> Text {
        let code = &self.code;
        match self.kind {
            Kind::Passing => text!("provider fault ({code})", "服务故障（{code}）"),
            Kind::Throttled => text!("throttled ({code})", "被限流（{code}）"),
            Kind::PlanSpent => text!("plan spent ({code})", "套餐额度用尽（{code}）"),
            Kind::Credential => text!("credential refused ({code})", "凭据被拒绝（{code}）"),
            Kind::Own => text!("request rejected ({code})", "请求被拒绝（{code}）"),
            Kind::Other => text!("error ({code})", "错误（{code}）"),
        }
    }

    /// All that is known of it, for the parent of a child that it stopped.
    pub(crate) fn in_full(&self, calendar: Calendar) -> String {
        let detail = if self.detail.is_empty() { String::new() } else { format!(": {}", self.detail) };
        let reset = self.resets_at.map(|at| format!(" (resets at {})", calendar.show(at))).unwrap_or_default();
        format!("{}{detail}{reset}", self.summary())
    }
}

fn classify(code: &str, status: Option<u16>, message: &str) -> Kind {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let throttle = status == Some(429) || code == "RATE_LIMIT";
    let refusal = throttle || status == Some(403) || code == "QUOTA";
    match (code, status) {
        ("ABORTED" | "CONTEXT_WINDOW_EXCEEDED" | "IMAGE_OFFLOAD_REQUIRED", _) => Kind::Own,
        ("SERVER" | "TIMEOUT" | "TRANSPORT" | "EMPTY_RESPONSE" | "STREAM_CLOSED", _) if status != Some(402) => {
            Kind::Passing
        }
        _ if says(MODERATED) => Kind::Own,
        _ if says(BAD_KEY) => Kind::Credential,
        _ if refusal && (says(BUSY) || says(TOO_FAST)) => Kind::Throttled,
        ("QUOTA" | "ACCOUNT_QUOTA", _) | (_, Some(402)) => Kind::PlanSpent,
        _ if says(NO_MONEY) || (refusal && says(CAPPED)) => Kind::PlanSpent,
        (_, Some(408 | 500..)) => Kind::Passing,
        _ if throttle || (refusal && says(&["rate limit", "too many requests"])) => Kind::Throttled,
        (_, Some(400 | 413 | 422)) | ("INVALID_REQUEST" | "UNSUPPORTED_CONTENT", _) => Kind::Own,
        (
            "AUTH" | "INVALID_CREDENTIAL" | "MISSING_CREDENTIAL" | "ACCOUNT_TOKEN_INVALID" | "ACCOUNT_SIGN_IN_REQUIRED",
            _,
        )
        | (_, Some(401 | 403)) => Kind::Credential,
        _ if says(UNWELL) => Kind::Passing,
        _ => Kind::Other,
    }
}

#[cfg(test)]
mod tests;
