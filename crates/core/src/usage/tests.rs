use std::time::Duration;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{config::UsageSource::*, quota::Usage, time::Instant};

const RESET: &str = "2027-01-05T12:00:00.123456Z";
const RESET_MS: u64 = 1_799_150_400_123;

fn replied(status: u16, body: &Value) -> UsageAnswer {
    UsageAnswer::Replied { url: "https://api.example.cn/v1/x".into(), status, body: body.to_string() }
}

/// Each window as its hours, the percent used, and its reset.
fn windows(source: UsageSource, body: &Value) -> Vec<(u64, u64, Option<u64>)> {
    let shown = |window: crate::quota::ReadWindow| {
        let percent = crate::whole((window.used * 100.0).round());
        (window.length.unwrap().as_secs() / 3600, percent, window.resets_at.map(Instant::as_millis))
    };
    read(source, &[replied(200, body)]).unwrap().windows.into_iter().map(shown).collect()
}

fn balance(source: UsageSource, answers: &[UsageAnswer]) -> Option<String> {
    read(source, answers).unwrap().balance.map(|balance| format!("{} {}", balance.amount, balance.currency))
}

fn failure(source: UsageSource, body: &Value) -> String {
    read(source, &[replied(200, body)]).unwrap_err().en
}

#[test]
fn kimi_counts_the_fuller_view_and_reads_a_missing_counter_as_zero() {
    let five_hours = json!({ "duration": 300, "timeUnit": "TIME_UNIT_MINUTE" });
    let body = json!({
        "usage": { "limit": "100", "remaining": "100" },
        "limits": [{ "window": five_hours, "detail": { "limit": "100", "used": "100", "resetTime": RESET } }],
        "usages": { "limit_5h": { "used_ratio": 0 }, "limit_7d": { "used_ratio": 0.58, "reset_time": RESET } },
    });
    assert_eq!(windows(Kimi, &body), [(5, 100, Some(RESET_MS)), (168, 58, Some(RESET_MS))]);
}

#[test]
fn kimis_newer_plans_have_one_monthly_pool() {
    let usages = json!({
        "limit_5h": { "reset_time": RESET },
        "limit_month_total": { "used_ratio": 0.3 },
        "limit_month_code": { "used_ratio": 0.9 },
    });
    assert_eq!(windows(Kimi, &json!({ "usages": usages })), [(5, 0, Some(RESET_MS)), (720, 30, None)]);
}

#[test]
fn glm_gives_its_cap_as_usage_and_no_reset_for_an_unused_window() {
    let body = json!({ "success": true, "code": 200, "data": { "limits": [
        { "type": "CREDIT_LIMIT", "unit": 3, "number": 5, "usage": 2000, "currentValue": 0, "percentage": 0 },
        { "type": "TOKENS_LIMIT", "unit": 6, "number": 1, "percentage": 41, "nextResetTime": RESET_MS },
        { "type": "TIME_LIMIT", "unit": 5, "number": 1, "usage": 100, "currentValue": 100, "percentage": 100 },
    ] } });
    assert_eq!(windows(Glm, &body), [(5, 0, None), (168, 41, Some(RESET_MS))]);
    let sizes: Vec<_> = read(Glm, &[replied(200, &body)]).unwrap().windows.iter().map(|it| it.size).collect();
    assert_eq!(sizes, [Some(2000.0), None]);
    assert!(failure(Glm, &json!({ "success": false, "code": 1001, "msg": "secret" })).ends_with("its code 1001"));
}

#[test]
fn minimax_gives_what_remains_and_its_status_outranks_the_percent() {
    let body = |interval: u8, weekly: u8, total: u16| {
        json!({ "base_resp": { "status_code": 0 }, "model_remains": [
            { "model_name": "video", "current_interval_status": 2 },
            { "model_name": "general", "end_time": RESET_MS, "current_interval_total_count": total,
              "current_interval_remaining_percent": 80, "current_interval_status": interval,
              "current_weekly_remaining_percent": 35, "current_weekly_status": weekly, "weekly_end_time": 0 },
        ] })
    };
    assert_eq!(windows(Minimax, &body(1, 1, 0)), [(5, 20, Some(RESET_MS)), (168, 65, None)]);
    assert_eq!(windows(Minimax, &body(2, 3, 0)), [(5, 100, Some(RESET_MS))]);
    assert_eq!(windows(Minimax, &body(3, 3, 1500)), []);
    assert_eq!(failure(Minimax, &body(3, 3, 0)), "the key has no plan");
    assert!(failure(Minimax, &json!({ "base_resp": { "status_code": 1004 } })).ends_with("its code 1004"));
}

#[test]
fn opencode_is_spent_when_it_says_that_it_is_limited() {
    let usage = json!({
        "rolling": { "status": "rate-limited", "percent": 99, "resetsAt": RESET },
        "weekly": { "status": "ok", "percent": 40 },
        "monthly": { "status": "ok", "percent": 120 },
    });
    let expected = [(5, 100, Some(RESET_MS)), (168, 40, None), (720, 100, None)];
    assert_eq!(windows(Opencode, &json!({ "usage": usage })), expected);
}

#[test]
fn balances_are_what_can_still_be_spent() {
    let wallets =
        json!([{ "currency": "USD", "total_balance": "0.00" }, { "currency": "CNY", "total_balance": "11.50" }]);
    let deepseek = |is_available| [replied(200, &json!({ "is_available": is_available, "balance_infos": wallets }))];
    assert_eq!(balance(Deepseek, &deepseek(true)).unwrap(), "11.5 CNY");
    assert_eq!(balance(Deepseek, &deepseek(false)).unwrap(), "0 CNY");

    let moonshot = json!({ "code": 0, "data": { "available_balance": 4, "voucher_balance": 4, "cash_balance": -9 } });
    assert_eq!(balance(Moonshot, &[replied(200, &moonshot)]).unwrap(), "4 CNY");
}

#[test]
fn openrouter_is_bound_by_the_key_or_the_account_and_may_refuse_to_show_the_account() {
    let key = |limit: Value| replied(200, &json!({ "data": { "limit": limit, "limit_remaining": limit, "usage": 1 } }));
    let credits = || replied(200, &json!({ "data": { "total_credits": 10, "total_usage": 7 } }));
    let refused = || replied(403, &json!({}));
    assert_eq!(balance(Openrouter, &[key(json!(5)), credits()]).unwrap(), "3 USD");
    assert_eq!(balance(Openrouter, &[key(json!(2)), credits()]).unwrap(), "2 USD");
    assert_eq!(balance(Openrouter, &[key(json!(5)), refused()]).unwrap(), "5 USD");
    assert_eq!(balance(Openrouter, &[key(Value::Null), refused()]), None);
}

const SOURCES: [UsageSource; 7] = [Kimi, Glm, Minimax, Opencode, Deepseek, Moonshot, Openrouter];

#[test]
fn an_unknown_shape_is_never_taken_for_a_reading() {
    for source in SOURCES {
        for body in [json!({}), json!([]), json!("<html>"), json!({ "usage": 3, "data": [], "limits": [{}] })] {
            assert_eq!(failure(source, &body), "the answer has an unknown shape", "{source:?} {body}");
        }
    }
}

#[test]
fn each_address_follows_from_the_base_url() {
    for (source, base, url) in [
        (Kimi, "https://api.kimi.com/coding", "https://api.kimi.com/coding/v1/usages"),
        (Kimi, "http://gateway:8080/kimi/v1/?a=b", "http://gateway:8080/kimi/v1/usages"),
        (Glm, "https://api.z.ai/api/coding/paas/v4", "https://api.z.ai/api/monitor/usage/quota/limit"),
        (Glm, "https://gateway/glm/api/anthropic", "https://gateway/glm/api/monitor/usage/quota/limit"),
        (Minimax, "https://api.minimaxi.com/anthropic/v1", "https://api.minimaxi.com/v1/token_plan/remains"),
        (Opencode, "https://opencode.ai/zen/go/v1", "https://opencode.ai/zen/go/v1/usage"),
        (Deepseek, "https://api.deepseek.com/anthropic", "https://api.deepseek.com/user/balance"),
        (Deepseek, "https://v1", "https://v1/user/balance"),
        (Moonshot, "https://api.moonshot.cn/v1", "https://api.moonshot.cn/v1/users/me/balance"),
        (Openrouter, "https://openrouter.ai/api/v1", "https://openrouter.ai/api/v1/key"),
    ] {
        assert_eq!(request(source, "p", Some(base)).unwrap().urls[0], url);
    }
    for base in [None, Some(""), Some("api.kimi.com"), Some("file:///v1"), Some("https:///v1")] {
        assert_eq!(request(Kimi, "kimi", base), None, "{base:?}");
    }
}

#[test]
fn glm_is_counted_in_its_own_credits_which_halve_off_peak() {
    let usage = Usage { cache_read_tokens: 100_000, ..Usage::default() };
    let tuesday = |hour: u64| Instant::from_millis(1_799_107_200_000 + hour * 3_600_000);
    let taken = |model, hour| credits(Glm, model, None, tuesday(hour)).of(usage).to_string();
    assert_eq!([taken("glm-5.3", 6), taken("glm-5.3", 10), taken("GLM-5.3-Flash", 9)], ["17", "8.5", "5.6"]);
}

#[test]
fn a_provider_is_read_sparingly_and_less_after_each_failure() {
    let mut schedule = Schedule::default();
    schedule.configure([("p".into(), Kimi)].into_iter());
    let start = Instant::from_millis(1);
    assert!(schedule.take_due(start, |_| false)[0].1 > Duration::ZERO, "the first reading is waited for");

    let mut now = start;
    let mut gap = |schedule: &mut Schedule, is_stale: bool| {
        let second = |_: &u64| {
            now = now + Duration::from_secs(1);
            schedule.take_due(now, |_| is_stale) == [("p".into(), Duration::ZERO)]
        };
        (1..3600).find(second).unwrap()
    };
    assert_eq!(gap(&mut schedule, false), 900);
    schedule.used("p");
    assert_eq!(gap(&mut schedule, false), 180);
    assert_eq!(gap(&mut schedule, true), 20);
    for expected in [60, 120, 240, 480, 960, 1800, 1800] {
        schedule.settle("p", Some(Text::verbatim("HTTP 404")));
        assert_eq!(gap(&mut schedule, true), expected);
    }
    assert!(schedule.problems()[0].to_string().starts_with("providers.p.plan.usage: cannot be read (HTTP 404)"));
    schedule.settle("p", None);
    assert_eq!((gap(&mut schedule, true), schedule.problems().len()), (20, 0));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_key_only_ever_goes_to_the_origin_of_its_base_url(path in "([/?#\\\\](api|v1|anthropic|@x|\\.\\.|.{0,3})){0,5}") {
        for source in SOURCES {
            for url in request(source, "p", Some(&format!("https://own.example{path}"))).unwrap().urls {
                prop_assert!(url.strip_prefix("https://own.example").unwrap().starts_with(['/', '\\']), "{url}");
            }
        }
    }
}
