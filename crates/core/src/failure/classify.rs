//! Decides a failure's kind from its status, its words and the host's code, in that order of trust.
//!
//! A wrong reading costs more for some kinds than for others. `Unknown` and the throttles cost one more try, and
//! `PlanSpent` a rest; `Overflow` costs the child's history, and `BadKey` and `ContentRefused` the child. So the
//! dearer a kind, the plainer the evidence that it needs.

use std::{sync::LazyLock, time::Duration};

use regex_lite::Regex;

use super::{
    Kind,
    message::Message,
    pattern,
    terms::{
        AGAIN, ALLOWANCE, AT_ONCE, BLOCKED, CONTENT_REFUSED, CONTEXT, FILTER, GONE, INVALID, KEY, LAPSED, LIMIT,
        LONG_PERIOD, MINUTE, MONEY, NO_MONEY, ONE_REQUEST, PLAN, QUOTA, RATE, REACHED, REQUEST, SCOPE, SECOND, SHORTEN,
        THROTTLED, TOO_LARGE, UNREACHABLE, UNWELL, WAIT,
    },
};

/// A limit that lasts longer than this is an allowance, whatever it is called.
const LONGEST_THROTTLE: Duration = Duration::from_mins(10);

/// A limit's size follows its name, or stands next to its period.
static LIMIT_SIZE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:limit|限制|上限|限额|每分钟)[^\d.,，]{0,12}(\d[\d,]*k?)",
        r"|(\d[\d,]*k?) (?:tpm|(?:input )?tokens(?: per |/| a )min)",
    ))
});
static REQUEST_SIZE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:requested|(?:request|prompt|input) (?:of|is|has|size|\()|needs|requires|本次请求|请求 ?token ?数|需要)",
        r"[^\d.,，]{0,8}(\d[\d,]*k?)",
    ))
});
static FILTER_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:code|type)\W{1,6}content_filter\b"));

/// The kind of a failure that the host filed under `code`, whose message says to come back after `wait`.
pub(super) fn kind(code: &str, message: &Message<'_>, wait: Option<Duration>) -> Kind {
    if let Some(kind) = known_to_host(code) {
        return kind;
    }
    let status = message.status.or_else(|| implied_status(code, message));
    if let Some(kind) = limit(status, message, wait) {
        return kind;
    }
    let refuses_key =
        message.statements.iter().any(|clause| clause.says(KEY, INVALID) && !clause.has(SCOPE)) && is_plain(message);
    match status {
        Some(401) => Kind::BadKey,
        Some(413) if !message.states(&[CONTEXT]) => Kind::TooLarge,
        _ if code == "CONTEXT_WINDOW_EXCEEDED" => {
            if is_overflow(status, message, wait) {
                Kind::Overflow
            } else {
                Kind::Throttled
            }
        }
        Some(408 | 500..) => Kind::Transient,
        _ if refuses_content(message) => Kind::ContentRefused,
        Some(403) if refuses_key => Kind::BadKey,
        None if code == "AUTH" && refuses_key => Kind::BadKey,
        // The host has not seen this overflow, so it will not compact.
        _ if message.states(&[REQUEST, TOO_LARGE]) || message.states(&[CONTEXT, REACHED]) => Kind::TooLarge,
        None if matches!(code, "TIMEOUT" | "TRANSPORT") || message.states(&[UNWELL]) => Kind::Transient,
        _ => Kind::Unknown,
    }
}

/// Whether a reset that is `wait` away can be that of a fault of this kind, and not of something else in its message.
pub(super) fn can_last(kind: Kind, wait: Duration) -> bool {
    kind == Kind::PlanSpent || (matches!(kind, Kind::Throttled | Kind::RateLimited) && wait <= LONGEST_THROTTLE)
}

/// Whether the provider never took the request on. A failure with no status came in mid-stream, unless nothing was sent.
pub(super) fn was_refused(code: &str, message: &Message<'_>, kind: Kind) -> bool {
    let unsent = kind == Kind::BadKey
        || matches!(code, "IMAGE_OFFLOAD_REQUIRED" | "REQUEST_HEADERS" | "UNSUPPORTED_CONTENT" | "UNKNOWN_MODEL");
    message.status.is_some() || unsent || (code == "TRANSPORT" && message.states(&[UNREACHABLE]))
}

/// The host takes any "too many tokens" for an overflow, but no window grows by waiting.
fn is_overflow(status: Option<u16>, message: &Message<'_>, wait: Option<Duration>) -> bool {
    let is_stated = message.states(&[CONTEXT]) || message.states(&[REQUEST, TOO_LARGE]);
    let blames_request = message.states(&[REQUEST, REACHED]) || message.mentions(SHORTEN);
    let will_pass = wait.is_some() || message.mentions(WAIT);
    let may_pass = message.mentions(AGAIN) || matches!(status, Some(500..));
    is_stated || (!will_pass && (blames_request || !may_pass))
}

/// The codes that the host gives for what it saw itself, and not by searching a message.
fn known_to_host(code: &str) -> Option<Kind> {
    Some(match code {
        "ABORTED" | "IMAGE_OFFLOAD_REQUIRED" => Kind::HostHandles,
        "EMPTY_RESPONSE" | "STREAM_CLOSED" | "MALFORMED_RESPONSE" | "INVALID_TOOL_ARGUMENTS" => Kind::Transient,
        "MISSING_CREDENTIAL" | "INVALID_CREDENTIAL" | "ACCOUNT_TOKEN_INVALID" | "ACCOUNT_SIGN_IN_REQUIRED" => {
            Kind::BadKey
        }
        "ACCOUNT_QUOTA" => Kind::PlanSpent,
        "CONTENT_REFUSED" => Kind::ContentRefused,
        // The request was never sent: another plugin could not make its headers, perhaps only for this provider.
        "REQUEST_HEADERS" | "UNSUPPORTED_CONTENT" | "UNKNOWN_MODEL" => Kind::Unknown,
        _ => return None,
    })
}

/// The status that a code stands for, unless the host may have taken the code from a number or a name in the message.
fn implied_status(code: &str, message: &Message<'_>) -> Option<u16> {
    let mut numbers = message.raw.split(|c: char| !c.is_ascii_digit()).filter(|number| number.len() == 3);
    match code {
        "RATE_LIMIT" | "QUOTA" if !numbers.any(|number| number == "429") => Some(429),
        "SERVER" if !numbers.any(|number| number.starts_with('5')) => Some(500),
        _ => code.strip_prefix("HTTP_")?.parse().ok(),
    }
}

/// Which limit was met, if one was. Of several that are named, the one that passes soonest is taken.
fn limit(status: Option<u16>, message: &Message<'_>, wait: Option<Duration>) -> Option<Kind> {
    let throttle = message.states(&[THROTTLED]) || message.states(&[RATE, REACHED]);
    let busy = message.states(&[AT_ONCE, REACHED]);
    if matches!(status, Some(408 | 500..)) {
        return busy.then_some(Kind::Throttled);
    }
    let refused = status == Some(429) || throttle;
    let met = |period| (refused && message.states(&[period])) || message.states(&[period, LIMIT, REACHED]);
    let limited = refused || met(MINUTE) || met(LONG_PERIOD);

    Some(if limited && exceeds_whole_limit(message) {
        Kind::TooLarge
    } else if busy || met(AT_ONCE) || met(SECOND) {
        Kind::Throttled
    } else if met(MINUTE) {
        Kind::RateLimited
    } else if status == Some(402) || is_spent(message, refused) {
        Kind::PlanSpent
    } else if message.states(&[QUOTA, REACHED]) && !matches!(status, Some(400 | 404 | 413 | 422)) {
        let passes = wait.map_or_else(|| throttle || hints_at_throttle(message), |wait| wait <= LONGEST_THROTTLE);
        if passes { Kind::Throttled } else { Kind::PlanSpent }
    } else if refused {
        if wait.is_some_and(|wait| wait > LONGEST_THROTTLE) { Kind::PlanSpent } else { Kind::Throttled }
    } else {
        return None;
    })
}

fn is_spent(message: &Message<'_>, refused: bool) -> bool {
    let says_so = message.statements.iter().any(|clause| {
        let of_account = clause.has(NO_MONEY)
            || clause.says(MONEY, GONE)
            || (clause.has(ALLOWANCE) && clause.has(REACHED))
            || clause.says(PLAN, LAPSED);
        // "Rate limit reached for accounts with no credit" is about the rate.
        (of_account && !clause.has(RATE)) || (clause.has(LONG_PERIOD) && clause.has(LIMIT) && clause.has(REACHED))
    });
    // A period may stand alone, as the name of the limit, but not in a sentence about other plans.
    let names_period = || {
        message
            .statements
            .iter()
            .any(|clause| clause.is_short() && clause.has(LONG_PERIOD) && !clause.has(PLAN) && clause.has(LIMIT))
    };
    (says_so && !links_to_token_rate(message)) || (refused && names_period())
}

fn hints_at_throttle(message: &Message<'_>) -> bool {
    message.mentions(WAIT) || links_to_token_rate(message)
}

/// Alibaba tells its tokens a minute from a spent plan by this link alone. A link may make a reading cheaper, never dearer.
fn links_to_token_rate(message: &Message<'_>) -> bool {
    message.raw.contains("#token-limit")
}

fn exceeds_whole_limit(message: &Message<'_>) -> bool {
    let size = |regex: &Regex| {
        let figure = regex.captures(&message.text)?.iter().skip(1).flatten().next()?.as_str();
        figure.replace(',', "").replace('k', "000").parse::<u64>().ok()
    };
    let by_numbers = || size(&LIMIT_SIZE).zip(size(&REQUEST_SIZE)).is_some_and(|(limit, request)| request > limit);
    let is_stated = message.states(&[REQUEST, TOO_LARGE]) || message.states(&[ONE_REQUEST, REACHED]);
    is_stated || (message.text.contains("token") && by_numbers())
}

fn refuses_content(message: &Message<'_>) -> bool {
    let says_so = message.states(&[CONTENT_REFUSED]) || message.states(&[FILTER, BLOCKED]);
    (says_so || FILTER_CODE.is_match(&message.text)) && is_plain(message)
}

/// Whether the provider itself has judged the request: this is no proxy's page, and no check of its own has failed.
fn is_plain(message: &Message<'_>) -> bool {
    !message.raw.contains("</") && !message.states(&[UNWELL])
}
