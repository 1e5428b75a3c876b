//! Reads what is left of a plan or a balance from its provider: when to ask, where, and what the answer means.
//!
//! The driver does the fetching. No word of an answer is kept or shown, since answers hold account ids.

mod balances;
mod credits;
mod endpoint;
mod json;
mod plans;
mod schedule;

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

pub use self::endpoint::UsageRequest;
pub(crate) use self::{credits::credits, endpoint::request, schedule::Schedule};
use crate::{
    config::UsageSource,
    quota::PlanReading,
    text::{Text, text},
};

/// What came of fetching one address of a [`UsageRequest`].
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum UsageAnswer {
    /// The provider answered.
    Replied {
        /// The address.
        url: String,
        /// The HTTP status.
        status: u16,
        /// The body.
        body: String,
    },
    /// The host did not give the provider's base URL.
    NoAddress,
    /// The host did not give the provider's key.
    NoKey,
    /// There was no connection, or it broke.
    Unreachable,
    /// The answer took too long.
    TimedOut,
    /// The answer was too large.
    TooLarge,
}

/// Why a body says nothing of usage.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Unreadable {
    Shape,
    /// The provider's own code, sent with HTTP 200.
    Refused(f64),
    NoPlan,
}

/// What the answers say, or why they say nothing. The first is needed; others can only lower a balance.
pub(crate) fn read(source: UsageSource, answers: &[UsageAnswer]) -> Result<PlanReading, Text> {
    let mut readings = answers.iter().map(|answer| read_one(source, answer));
    let first = readings.next().unwrap_or_else(|| read_one(source, &UsageAnswer::NoAddress))?;
    let balances = first.balance.into_iter().chain(readings.filter_map(|reading| reading.ok()?.balance));
    Ok(PlanReading { windows: first.windows, balance: balances.min_by(|a, b| a.amount.total_cmp(&b.amount)) })
}

fn read_one(source: UsageSource, answer: &UsageAnswer) -> Result<PlanReading, Text> {
    let why = match answer {
        UsageAnswer::Replied { url, status: 200..300, body } => {
            let body = serde_json::from_str(body).map_err(|_| Unreadable::Shape);
            match body.and_then(|body| parse(source, url, &body)) {
                Ok(reading) => return Ok(reading),
                Err(Unreadable::Shape) => text!("the answer has an unknown shape", "响应的格式无法识别"),
                Err(Unreadable::Refused(code)) => {
                    text!("the provider refused with its code {code}", "提供商拒绝了查询，错误码 {code}")
                }
                Err(Unreadable::NoPlan) => text!("the key has no plan", "该密钥没有套餐"),
            }
        }
        UsageAnswer::Replied { status: 300..400, .. } => {
            text!("it redirects, and a key is sent to no new address", "对方要求重定向，而密钥不会发往新的地址")
        }
        UsageAnswer::Replied { status, .. } => text!("HTTP {status}", "HTTP {status}"),
        UsageAnswer::NoAddress => {
            text!("the host gives no base URL for it; set its baseURL", "宿主未提供其地址；请设置 baseURL")
        }
        UsageAnswer::NoKey => {
            text!("the host gives no API key for it; set its apiKeyEnv", "宿主未提供其密钥；请设置 apiKeyEnv")
        }
        UsageAnswer::Unreachable => text!("it cannot be reached", "无法连接"),
        UsageAnswer::TimedOut => text!("it did not answer in time", "响应超时"),
        UsageAnswer::TooLarge => text!("the answer is too large", "响应过大"),
    };
    Err(why)
}

fn parse(source: UsageSource, url: &str, body: &Value) -> Result<PlanReading, Unreadable> {
    let windows = |windows| PlanReading { windows, balance: None };
    let balance = |balance| PlanReading { windows: Vec::new(), balance };
    match source {
        UsageSource::Kimi => plans::kimi(body).map(windows),
        UsageSource::Glm => plans::glm(body).map(windows),
        UsageSource::Minimax => plans::minimax(body).map(windows),
        UsageSource::Opencode => plans::opencode(body).map(windows),
        UsageSource::Deepseek => balances::deepseek(body).map(Some).map(balance),
        UsageSource::Moonshot => balances::moonshot(url, body).map(Some).map(balance),
        UsageSource::Openrouter => balances::openrouter(body).map(balance),
    }
}

#[cfg(test)]
mod tests;
