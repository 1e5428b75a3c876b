//! The windows of subscriptions. No provider documents these shapes, so a field that is not known is passed over.

use std::time::Duration;

use serde_json::Value;

use super::{
    Unreadable,
    json::{instant, integer, items, number},
};
use crate::{
    quota::ReadWindow,
    time::{DAY, HOUR},
};

const FIVE_HOURS: Duration = HOUR.saturating_mul(5);
const WEEK: Duration = DAY.saturating_mul(7);
const MONTH: Duration = DAY.saturating_mul(30);
/// No plan has more than three.
const MOST_WINDOWS: usize = 8;

type Windows = Result<Vec<ReadWindow>, Unreadable>;

fn window(length: Duration, used: f64, reset: &Value) -> ReadWindow {
    ReadWindow { length: Some(length), used: used.clamp(0.0, 1.0), resets_at: instant(reset), size: None }
}

fn times(unit: Duration, count: &Value) -> Option<Duration> {
    unit.checked_mul(integer(count)?.try_into().ok()?)
        .filter(|length| (Duration::from_secs(1)..=366 * DAY).contains(length))
}

/// One window for each length, shortest first. Where views of a window differ, the fuller one counts.
fn merged(views: impl Iterator<Item = ReadWindow>) -> Windows {
    let mut windows = Vec::<ReadWindow>::new();
    for view in views {
        match windows.binary_search_by_key(&view.length, |window| window.length) {
            Ok(at) => {
                let (fuller, other) =
                    if view.used > windows[at].used { (view, windows[at]) } else { (windows[at], view) };
                windows[at] = ReadWindow { resets_at: fuller.resets_at.or(other.resets_at), ..fuller };
            }
            Err(at) => windows.insert(at, view),
        }
    }
    if (1..=MOST_WINDOWS).contains(&windows.len()) { Ok(windows) } else { Err(Unreadable::Shape) }
}

/// Up to three views in one body, of which the ratios can say 0 of a plan that is spent.
pub(super) fn kimi(body: &Value) -> Windows {
    // A counter that is zero is left out.
    let counted = |length, detail: &Value| {
        let limit = number(&detail["limit"]).filter(|limit| *limit > 0.0)?;
        let views = [number(&detail["used"]), number(&detail["remaining"]).map(|left| limit - left)];
        Some(window(length, views.into_iter().flatten().reduce(f64::max)? / limit, &detail["resetTime"]))
    };
    let limits = items(&body["limits"]).filter_map(|limit| {
        let unit = match limit["window"]["timeUnit"].as_str()? {
            "TIME_UNIT_SECOND" => Duration::from_secs(1),
            "TIME_UNIT_MINUTE" => Duration::from_mins(1),
            "TIME_UNIT_HOUR" => HOUR,
            "TIME_UNIT_DAY" => DAY,
            _ => return None,
        };
        counted(times(unit, &limit["window"]["duration"])?, &limit["detail"])
    });
    // `limit_month_code` is a part of the total, and no window of its own.
    let ratios = [("limit_5h", FIVE_HOURS), ("limit_7d", WEEK), ("limit_month_total", MONTH)].map(|(key, length)| {
        let view = &body["usages"][key];
        let used = number(&view["used_ratio"]).or_else(|| instant(&view["reset_time"]).map(|_| 0.0))?;
        Some(window(length, used, &view["reset_time"]))
    });
    merged(limits.chain(counted(WEEK, &body["usage"])).chain(ratios.into_iter().flatten()))
}

pub(super) fn glm(body: &Value) -> Windows {
    if body["success"] != true {
        return Err(number(&body["code"]).map_or(Unreadable::Shape, Unreadable::Refused));
    }
    merged(items(&body["data"]["limits"]).filter_map(|limit| {
        // `TIME_LIMIT` counts calls of tools.
        let kind = limit["type"].as_str().filter(|kind| ["CREDIT_LIMIT", "TOKENS_LIMIT"].contains(kind))?;
        let length = match integer(&limit["unit"])? {
            3 => times(HOUR, &limit["number"])?,
            4 => times(DAY, &limit["number"])?,
            5 => times(MONTH, &limit["number"])?,
            6 => WEEK,
            _ => return None,
        };
        // `usage` is the cap.
        let cap = number(&limit["usage"]).filter(|cap| *cap > 0.0);
        let exact = number(&limit["currentValue"]).zip(cap).map(|(used, cap)| used / cap);
        let used = exact.or_else(|| Some(number(&limit["percentage"])? / 100.0))?;
        Some(ReadWindow {
            size: cap.filter(|_| kind == "CREDIT_LIMIT"),
            ..window(length, used, &limit["nextResetTime"])
        })
    }))
}

/// Only the percents are used, since it is not known whether the counts say what is used or what is left.
pub(super) fn minimax(body: &Value) -> Windows {
    const SPENT: u64 = 2;
    const UNLIMITED: u64 = 3;
    match number(&body["base_resp"]["status_code"]) {
        Some(0.0) => {}
        code => return Err(code.map_or(Unreadable::Shape, Unreadable::Refused)),
    }
    // Other rows are for speech, images and video. Older plans name the text model.
    let mut rows = items(&body["model_remains"]);
    let is_text = |name: &str| name == "general" || name.starts_with("MiniMax-M");
    let row = rows.find(|row| row["model_name"].as_str().is_some_and(is_text)).ok_or(Unreadable::Shape)?;

    let spans = [("interval", FIVE_HOURS, "end_time"), ("weekly", WEEK, "weekly_end_time")];
    let field = |span: &str, name: &str| &row[format!("current_{span}_{name}")];
    let is_unlimited = |span: &str| integer(field(span, "status")) == Some(UNLIMITED);
    if spans.iter().all(|(span, ..)| is_unlimited(span)) {
        let has_total = spans.iter().any(|(span, ..)| integer(field(span, "total_count")) > Some(0));
        return if has_total { Ok(Vec::new()) } else { Err(Unreadable::NoPlan) };
    }
    merged(spans.into_iter().filter(|(span, ..)| !is_unlimited(span)).filter_map(|(span, length, end)| {
        let is_spent = integer(field(span, "status")) == Some(SPENT);
        let left = if is_spent { 0.0 } else { number(field(span, "remaining_percent"))? };
        Some(window(length, 1.0 - left / 100.0, &row[end]))
    }))
}

pub(super) fn opencode(body: &Value) -> Windows {
    merged([("rolling", FIVE_HOURS), ("weekly", WEEK), ("monthly", MONTH)].into_iter().filter_map(|(key, length)| {
        let view = &body["usage"][key];
        let percent = if view["status"] == "rate-limited" { 100.0 } else { number(&view["percent"])? };
        Some(window(length, percent / 100.0, &view["resetsAt"]))
    }))
}
