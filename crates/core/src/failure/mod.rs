//! Reads a failed request once, into what it means for the child and for the route.
//!
//! Providers' words cannot be listed, so a reading is only a first guess, which the scheduler tests. Where the
//! evidence allows two readings, the one that costs less if it is wrong is taken.

mod classify;
mod message;
mod redact;
mod reset;
mod secrets;
mod terms;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::message::Message;
pub use self::secrets::mask_secrets;
pub(crate) use self::{redact::redact, reset::find as find_reset};
use crate::{
    text::{Text, clip, one_line, text},
    time::{Calendar, Instant, seconds},
};

/// Providers say what matters first; the rest may be a whole HTML page.
const CHARS_READ: usize = 2000;
const CONTENT_REFUSED: &str = "CONTENT_REFUSED";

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
    /// The end of a request that was stopped before it was sent.
    pub fn aborted() -> Self {
        Self::new("ABORTED", "Stopped while waiting to be sent.")
    }

    /// The end of a request that was not sent because its child is switching routes.
    pub fn rerouted() -> Self {
        Self::new("REROUTED", "Not sent: the subagent continues on another model.")
    }

    /// A failure with no status and no `Retry-After`.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), ..Self::default() }
    }
}

/// What a failure appears to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A fault of the provider or the network, which may be gone at the next try.
    Transient,
    /// Too many requests at once, or a throttle of unknown sort.
    Throttled,
    /// A throttle whose words say that it is per minute.
    RateLimited,
    /// An allowance or a balance is used up, or a plan has lapsed.
    PlanSpent,
    /// The key is plainly refused, or there is none.
    BadKey,
    /// A content filter refused this request.
    ContentRefused,
    /// The history does not fit the model's window, and the host will compact it.
    Overflow,
    /// The request is larger than a whole limit of this route, so waiting cannot help.
    TooLarge,
    /// No refusal: the host has something to do, such as offloading images, or has stopped the request.
    HostHandles,
    /// A refusal that is not understood. It may be the route's fault or the request's.
    Unknown,
}

/// A failure that has been read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: Kind,
    /// The code that users see. It is the host's, except for a content filter, which has one code on every host.
    pub(crate) code: String,
    pub(crate) host_code: String,
    /// The provider's words on one line, with anything like a credential masked.
    pub(crate) detail: String,
    /// When the provider says to come back.
    pub(crate) resets_at: Option<Instant>,
    /// Whether the request was turned away before the provider accepted it, and so costs nothing.
    pub(crate) was_refused: bool,
}

impl Fault {
    /// A fault with no words and no reset.
    pub(crate) fn new(kind: Kind, host_code: &str) -> Self {
        let host_code = one_line(host_code, 64);
        let code = if kind == Kind::ContentRefused { CONTENT_REFUSED.to_owned() } else { host_code.clone() };
        Self { kind, code, host_code, detail: String::new(), resets_at: None, was_refused: false }
    }

    pub(crate) fn read(failure: &Failure, now: Instant, calendar: Calendar) -> Self {
        let words = clip(&failure.message, CHARS_READ);
        let message = Message::read(words, failure.status);
        let stated = find_reset(&message.text, calendar.clock(now), calendar).map(|time| calendar.instant(time));
        let wait = stated.map(|at| at - now);
        let kind = classify::kind(&failure.code, &message, wait);
        let stated = stated.filter(|at| classify::can_last(kind, *at - now));
        let header =
            failure.provider_retry_after_ms.filter(|wait| *wait > 0.0).map(|wait| now + seconds(wait / 1000.0));
        let was_refused = classify::was_refused(&failure.code, &message, kind);
        Self { detail: redact(words), resets_at: header.max(stated), was_refused, ..Self::new(kind, &failure.code) }
    }

    /// Whether the owner's `failoverOn` names it, by either of its codes.
    pub(crate) fn is_listed(&self, failover_on: &[String]) -> bool {
        failover_on.contains(&self.code) || failover_on.contains(&self.host_code)
    }

    /// The kind and the code, without the provider's words, which may quote a prompt.
    pub(crate) fn summary(&self) -> Text {
        let code = &self.code;
        match self.kind {
            Kind::Transient => text!("provider fault ({code})", "服务故障（{code}）"),
            Kind::Throttled => text!("throttled ({code})", "被限流（{code}）"),
            Kind::RateLimited => text!("throttled per minute ({code})", "超出每分钟限额（{code}）"),
            Kind::PlanSpent => text!("plan spent ({code})", "套餐额度用尽（{code}）"),
            Kind::BadKey => text!("credential refused ({code})", "凭据被拒绝（{code}）"),
            Kind::ContentRefused => text!("content refused ({code})", "内容被拒绝（{code}）"),
            Kind::Overflow => text!("context window exceeded ({code})", "超出上下文窗口（{code}）"),
            Kind::TooLarge => text!("request too large ({code})", "请求过大（{code}）"),
            Kind::HostHandles => text!("error ({code})", "错误（{code}）"),
            Kind::Unknown => text!("request rejected ({code})", "请求被拒绝（{code}）"),
        }
    }

    /// All that is known of it, for the parent of a child that it stopped. The provider's words are set off as a
    /// quotation that they cannot close, so that a model does not take them for ours.
    pub(crate) fn in_full(&self, calendar: Calendar) -> String {
        let quoted = self.detail.replace(['"', '“', '”'], "'");
        let words = if quoted.is_empty() { quoted } else { format!(", quoting the provider: \"{quoted}\"") };
        let reset = self.resets_at.map_or_default(|at| format!(" (resets at {})", calendar.show(at)));
        format!("{}{words}{reset}", self.summary())
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a tested constant")
}

#[cfg(test)]
mod tests;
