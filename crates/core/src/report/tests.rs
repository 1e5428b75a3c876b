//! The reports' wording, whole.

use jiff::civil::date;

use super::*;
use crate::{
    quota::{ShownUnit, WindowStatus},
    route::Route,
    text::text,
    time::{Calendar, Instant, Period},
};

fn calendar() -> Calendar {
    Calendar::new(8 * 60)
}

fn at(day: i8, hour: i8) -> Instant {
    Instant::at(date(2028, 2, day).at(hour, 0, 0, 0), calendar().offset).unwrap()
}

fn route(provider: &str) -> Route {
    Route { provider: provider.into(), model: "m".into() }
}

fn usage() -> Vec<RouteUsage> {
    RouteUsage::summed([(route("pb"), 1, 900, 0.0), (route("pa"), 7, 1_250_000, 0.6)].into_iter())
}

#[test]
fn the_status_opens_with_its_gist_and_gives_trouble_a_line_of_its_own() {
    let full = RouteStatus {
        route: route("pa"),
        state: RouteState::Full,
        reason: None,
        detail: None,
        until: None,
        resets_at: None,
        standby: false,
        in_flight: 3,
        kept_for_main: 1,
        limit: Some(4),
        limit_learned: true,
        queued: 2,
        first_token_ms: Some(600),
        answered: 1,
        share: 0.125,
    };
    let resting = RouteStatus {
        route: route("pb"),
        state: RouteState::Resting,
        reason: Some(text!("plan spent (QUOTA)", "套餐额度用尽（QUOTA）")),
        detail: Some("No credit.".into()),
        until: Some(at(1, 10)),
        resets_at: Some(at(2, 9)),
        in_flight: 0,
        kept_for_main: 0,
        limit: None,
        queued: 0,
        first_token_ms: None,
        answered: 0,
        ..full.clone()
    };
    let budget = WindowStatus {
        name: text!("Cost per day", "每天费用"),
        unit: ShownUnit::Cost,
        provider: None,
        in_flight: 0.0,
        kept: 0.0,
        unknown: false,
        runs_out_at: None,
        read_at: None,
        limit: 5.0,
        used: 0.6,
        nearly_spent: false,
        renews_at: Some(at(2, 0)),
    };
    let window = WindowStatus {
        name: text!("Usage per 5h on pa", ""),
        unit: ShownUnit::Percent,
        limit: 100.0,
        used: 58.0,
        kept: 10.0,
        runs_out_at: Some(at(1, 11)),
        renews_at: Some(at(1, 12)),
        ..budget.clone()
    };
    let receipt = Receipt {
        start: at(1, 7),
        end: at(1, 8),
        finished: 3,
        cancelled: 0,
        failed: vec![Cause { cause: text!("no route", "没有路由"), children: 2 }],
        never_started: vec![Cause { cause: text!("stopped", "已停止"), children: 4 }],
        cost: 0.6,
        saved: 2.0,
        routes: usage(),
        waited_ms: 1500,
        moves: 1,
    };
    let status = Status {
        now: at(1, 9),
        routes: vec![full, resting],
        children: Vec::new(),
        budgets: vec![budget],
        plans: vec![window],
        balances: Vec::new(),
        reset_wait: None,
        receipt: Some(receipt),
        store: crate::sharing::StoreStatus::default(),
        currency: None,
        problems: Vec::new(),
    };
    let expected = r#"2 routes (1 full, 1 resting):
- pa/m: full, 3 of 4 (learned) in flight, 1 kept for the main agent, 2 queued, first token in 0.6 s, 13% of the work
- pb/m: resting until 10:00:00 +08
  plan spent (QUOTA), resets at 2028-02-02 09:00:00 +08: "No credit."

Plans:
- Usage per 5h on pa: ██████░░░░ 58% used, 10% kept for the main agent, at this pace runs out at 2028-02-01 11:00:00 +08, renews at 2028-02-01 12:00:00 +08

Budgets:
- Cost per day: █░░░░░░░░░ 0.60 of 5.00 used, renews at 2028-02-02 00:00:00 +08

The last fan-out ended after 60 min: 3 finished, 2 failed, 4 never started, 1 move, 1.5 s spent waiting, cost 0.60, the plans saved 2.00
- 2 failed: no route
- 4 never started: stopped
- pa/m: 7 requests (88%), 1,250,000 tokens, cost 0.60
- pb/m: 1 request (13%), 900 tokens"#;
    assert_eq!(status.text(calendar()).en, expected);
}

#[test]
fn usage_is_totalled_by_route_and_by_each_day_that_had_any() {
    let days = [(1, Vec::new()), (2, usage())].map(|(day, routes)| DayUsage { day: date(2028, 2, day), routes });
    let report =
        UsageReport { period: Period::Month, days: days.into(), routes: usage(), fault: None, budgets: Vec::new() };
    let expected = "子智能体本月的用量：8 次请求，1,250,900 token，费用 0.60
- pa/m：7 次请求（88%），1,250,000 token，费用 0.60
- pb/m：1 次请求（13%），900 token

每日用量：
- 2028-02-02：8 次请求，1,250,900 token，费用 0.60";
    assert_eq!(report.text(calendar()).zh, expected);
}

#[test]
fn a_providers_message_is_taken_out_of_its_json_body() {
    for (detail, expected) in [
        (r#"429: {"message":"Slow \"down\"."}"#, r#"429: Slow "down"."#),
        (r#"{"error":{"code":1113,"message":"余额\n不足"}}"#, "余额 不足"),
        (r#"400 {"message":"cut sho…"#, r#"400 {"message":"cut sho…"#),
        ("No body", "No body"),
    ] {
        assert_eq!(gist(detail), expected);
    }
}
