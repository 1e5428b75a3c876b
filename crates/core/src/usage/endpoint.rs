//! Where usage is read. The address always keeps the origin of the provider's own base URL, which has its key already.

use serde::Serialize;
use ts_rs::TS;

use crate::config::UsageSource;

const TIMEOUT_MS: u32 = 10_000;
/// A hundred times the largest answer that is known.
const MAX_BYTES: u32 = 256 * 1024;
/// The host's catalog has this provider, but gives no base URL for it because its models have several.
const OPENCODE_GO: (&str, &str) = ("opencode-go", "https://opencode.ai/zen/go");

/// How to ask a provider for its usage. No redirect may be followed.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UsageRequest {
    /// Each is to be fetched with GET.
    pub urls: Vec<String>,
    /// What goes before the key in the header `Authorization`.
    pub key_prefix: &'static str,
    /// The longest that an answer may take.
    pub timeout_ms: u32,
    /// The largest that an answer may be.
    pub max_bytes: u32,
}

pub(crate) fn request(source: UsageSource, provider: &str, base_url: Option<&str>) -> Option<UsageRequest> {
    let (origin, path) = split(base_url.or((provider == OPENCODE_GO.0).then_some(OPENCODE_GO.1))?)?;
    // What is left without the protocol's own segments is a gateway's prefix, or the product's.
    let root = ["/v1", "/anthropic", "/beta"].iter().fold(path, |path, end| path.trim_suffix(end));
    let before_api = path.rfind("/api/").map_or("", |at| &path[..at]);
    let (root, paths): (_, &[_]) = match source {
        UsageSource::Kimi => (root, &["/v1/usages"]),
        UsageSource::Glm => (before_api, &["/api/monitor/usage/quota/limit"]),
        UsageSource::Minimax => (root, &["/v1/token_plan/remains"]),
        UsageSource::Opencode => (root, &["/v1/usage"]),
        UsageSource::Deepseek => (root, &["/user/balance"]),
        UsageSource::Moonshot => (root, &["/v1/users/me/balance"]),
        UsageSource::Openrouter => (root, &["/v1/key", "/v1/credits"]),
    };
    Some(UsageRequest {
        urls: paths.iter().map(|path| format!("{origin}{root}{path}")).collect(),
        // Some of GLM's accounts refuse a bearer, and none is known to refuse the bare key.
        key_prefix: if source == UsageSource::Glm { "" } else { "Bearer " },
        timeout_ms: TIMEOUT_MS,
        max_bytes: MAX_BYTES,
    })
}

/// The origin of an HTTP address, and its path without a final slash.
pub(super) fn split(url: &str) -> Option<(&str, &str)> {
    let url = url.trim().split(['?', '#']).next()?.trim_end_matches('/');
    let (scheme, rest) = url.split_once("://")?;
    let authority = rest.find(['/', '\\']).unwrap_or(rest.len());
    let is_http = ["http", "https"].iter().any(|known| known.eq_ignore_ascii_case(scheme));
    (is_http && authority > 0).then(|| url.split_at(url.len() - rest.len() + authority))
}
