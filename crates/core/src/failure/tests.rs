use std::time::Duration;

use jiff::{civil::date, tz::Offset};
use proptest::prelude::*;

use super::*;

fn noon() -> Instant {
    Instant::at(date(2027, 1, 2).at(12, 0, 0, 0), Offset::UTC).unwrap()
}

fn read(code: &str, message: &str) -> Fault {
    Fault::read(&Failure::new(code, message), noon(), Calendar::new(-5 * 60))
}

#[test]
fn the_message_outranks_the_hosts_code() {
    for (code, message, kind) in [
        ("SERVER", "503 upstream quota service failed", Kind::Passing),
        ("AUTH", "502 bad gateway (trace 401)", Kind::Passing),
        ("TRANSPORT", "terminated", Kind::Passing),
        ("PI_AI_ERROR", r#"{"type":"overloaded_error"}"#, Kind::Passing),
        ("RATE_LIMIT", "429 Too many requests", Kind::Throttled),
        ("AUTH", "403 You have too many concurrent requests", Kind::Throttled),
        ("RATE_LIMIT", "429 并发数已达上限", Kind::Throttled),
        ("QUOTA", "429 Quota exceeded for requests per minute", Kind::Throttled),
        ("QUOTA", "429 You exceeded your current quota", Kind::PlanSpent),
        ("AUTH", "403 Monthly usage limit used up", Kind::PlanSpent),
        ("RATE_LIMIT", "429 已达到 5 小时的使用上限", Kind::PlanSpent),
        ("PI_AI_ERROR", "402 Payment Required", Kind::PlanSpent),
        ("INVALID_REQUEST", "400 Your credit balance is too low", Kind::PlanSpent),
        ("AUTH", "401 Incorrect API key; check your quota page", Kind::Credential),
        ("AUTH", "403 Forbidden", Kind::Credential),
        ("MISSING_CREDENTIAL", "no key is set", Kind::Credential),
        ("INVALID_REQUEST", "400 messages must not be empty", Kind::Own),
        ("INVALID_REQUEST", "max_tokens 512 is too small", Kind::Own),
        ("CONTEXT_WINDOW_EXCEEDED", "429 tokens over the quota", Kind::Own),
        ("QUOTA", "429 You exceeded your current quota. See /error-code#token-limit", Kind::Throttled),
        ("RATE_LIMIT", "429 Resource has been exhausted (e.g. check quota).", Kind::Throttled),
        ("AUTH", "403 This model requires moderation. Your input was flagged", Kind::Own),
        ("PI_AI_ERROR", "Provider finish_reason: network_error", Kind::Passing),
        ("PI_AI_ERROR", "The server had an error while processing your request", Kind::Passing),
        ("INVALID_REQUEST", "400 Provider returned error", Kind::Own),
        ("INVALID_REQUEST", "400 You have reached your specified API usage limits", Kind::PlanSpent),
        ("INVALID_REQUEST", "400 API key not valid. Please pass a valid API key", Kind::Credential),
        ("HTTP_404", "no such model", Kind::Other),
        ("A_CODE_OF_THE_FUTURE", "", Kind::Other),
    ] {
        assert_eq!(read(code, message).kind, kind, "{code}: {message}");
    }
}

#[test]
fn a_stated_reset_is_found_in_either_language() {
    for (message, wait) in [
        ("Please try again in 20s.", Some(20)),
        ("Please retry after 1m30s", Some(90)),
        ("Your 5-hour limit resets in 2 hours and 5 minutes", Some(7500)),
        ("Quota resets in ~3 days.", Some(259_200)),
        (r#"{"retryDelay": "37s"}"#, Some(37)),
        (r#"{"resets_in_seconds":600}"#, Some(600)),
        (r#"{"resets_at": 1798894800}"#, Some(3600)),
        ("resets at 2027-01-02T13:00:00Z", Some(3600)),
        ("resets at 2027-01-02 21:30:00 +08:00", Some(5400)),
        ("You will regain access on 2027-01-03 at 00:00 UTC.", Some(43_200)),
        ("resets at 2027-01-02 08:00", Some(3600)),
        ("已达到 5 小时的使用上限，将在 2027-01-02 21:00:00 重置", Some(3600)),
        ("已达到 5 小时的使用上限，请 1 小时 30 分钟后重试", Some(5400)),
        ("额度将于2027年1月3日重置", Some(14_400)),
        ("You have used your 5 hour allowance", None),
        ("model-2024-08-06 is over its quota", None),
        ("resets at 2027-13-45 99:00", None),
    ] {
        let found = read("QUOTA", message).resets_at.map(|at| at - noon());
        assert_eq!(found, wait.map(Duration::from_secs), "{message}");
    }
}

#[test]
fn the_later_of_the_header_and_the_message_wins() {
    let failure = Failure { provider_retry_after_ms: Some(1500.5), ..Failure::new("RATE_LIMIT", "try again in 1s") };
    assert_eq!(Fault::read(&failure, noon(), Calendar::new(0)).resets_at, Some(noon() + Duration::from_millis(1500)));
}

#[test]
fn keys_are_masked_and_the_rest_is_kept() {
    for (message, shown) in [
        ("Incorrect API key provided: hunter2", "Incorrect API key provided: ***"),
        ("bad key sk-abc123def456\nfor claude-3-5-sonnet-20241022", "bad key *** for claude-3-5-sonnet-20241022"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer ***"),
        ("0123456789abcdef0123456789abcdef.AbCdEfGh is invalid", "*** is invalid"),
        ("cannot reach https://me:pw@proxy.example/v1", "cannot reach https://me:***@proxy.example/v1"),
    ] {
        assert_eq!(redact(message), shown);
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn any_message_reads_to_one_short_line_and_no_reset_in_the_past(
        parts in prop::collection::vec(
            prop_oneof![
                "\\PC{0,8}", "[0-9]{1,30}", "[\\n\\r\\x1b]",
                prop::sample::select(vec!["resets in ", "2099-12-31 ", "days ", "后", "23:59", "+99", "resets_at:", "429 "])
                    .prop_map(String::from),
            ],
            0..24,
        ),
        wait in any::<Option<f64>>(),
    ) {
        let failure = Failure { provider_retry_after_ms: wait, ..Failure::new("QUOTA", parts.concat()) };
        let fault = Fault::read(&failure, noon(), Calendar::new(0));
        prop_assert!(fault.resets_at.is_none_or(|at| at >= noon()));
        prop_assert!(fault.detail.chars().count() <= 401);
        prop_assert!(!fault.in_full(Calendar::new(0)).contains(char::is_control));
    }
}

#[test]
fn only_the_beginning_of_a_huge_message_is_read() {
    let fault = read("RATE_LIMIT", &("429 ".repeat(1_000_000) + "quota"));
    assert_eq!(fault.kind, Kind::Throttled);
}
