//! Finds when a message says that its limit resets.
//!
//! A time counts only right after words that announce a reset, or in Chinese right before them: "valid until" and
//! "your 5-hour limit" announce none. Of several resets, the soonest is taken, since coming back early costs one try.

mod clock;

use std::{sync::LazyLock, time::Duration};

use regex_lite::Regex;

use super::pattern;
use crate::time::{Calendar, Instant, seconds};

/// How much of the text after a cue can belong to its time.
const TIME_CHARS: usize = 80;
const DAY: f64 = 86_400.0;
const UNITS: [(&str, f64); 7] = [
    ("ms msec millisecond 毫秒", 0.001),
    ("s sec second 秒 秒钟", 1.0),
    ("m min minute 分 分钟", 60.0),
    ("h hr hour 小时 个小时", 3600.0),
    ("d day 天", DAY),
    ("w week 周", 7.0 * DAY),
    ("mo month 个月", 28.0 * DAY),
];
/// The counts that waits are spelt out in.
const SPELT: [(&str, f64); 6] = [
    ("half an |half a |半", 0.5),
    ("an |a |one |一", 1.0),
    ("two |两", 2.0),
    ("three |三", 3.0),
    ("five |五", 5.0),
    ("ten |十", 10.0),
];

/// Words that announce a reset, up to where its time begins.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?<past>\b(?:was|were|last|been)[ _]|上次)?",
        r"(?:(?:reset|retry|refresh|refill|replenish|resume|restore|regain|come back|lift|cool ?down",
        r"|(?:try|send|use|request|call|available|allowed)(?: [a-z]+){0,2}? again|next (?:request|call)(?: is)? allowed)[a-z]*",
        // What is retried or regained is the request or the allowance, and not a payment.
        r"(?:(?: (?:the|your|this|it|again|requests?|call|access|usage|quota|limit|ends|[a-z]+ly)){0,2}? (?:in|after|at|on)\b",
        r"|[-_]?(?:after|at|in|time|delay)(?:[-_]?(?:seconds|ms))?| time)?",
        r"|(?:limit|quota|allowance|credits|usage) (?:will )?renews? (?:in|at|on)\b",
        r"|(?:blocked|limited|paused|suspended|exhausted|unavailable|reached|exceeded|wait) until",
        r#"|(?:^|please |[.,;:!"] ?)wait(?: for)?"#,
        r"|(?:重置|恢复|刷新)(?:时间)?[为是于]?|等待)",
        r#"(?:[\s"'\\:：=~≈]|about|approx(?:imately|\.)?|around|at least|another|约)*"#,
    ))
});
/// Where a time may begin in Chinese, which puts the verb last.
static CHINESE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[明次][天日]|下?(?:周|星期)[一二三四五六日天]|[上下]午|凌晨|晚上|\d+|[半一两三五十]+"));
/// It ends its clause: in `7 天后可继续申请` something else goes on.
static CHINESE_VERB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[\s)）]*(?:[之以]?[后後])?\s*(?:自动|再次?|即?可|将|进行|重新)*(?:重置|重试|重試|试|尝试|恢复|刷新|解除|继续)",
        r"(?:正常|使用|访问|请求|调用|服务|限制|额度|限额|配额|一次|即可|[吧哦])*(?:$|[^\u4e00-\u9fff]|或)",
    ))
});
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?:[,\s]|and )*(\d+(?:,\d\d\d)*(?:\.\d+)?|{})(?:-\d+)?\s*([a-z]+|毫秒|秒钟?|分钟?|个?小时|天|周|个月)",
        SPELT.map(|(names, _)| names).join("|"),
    ))
});
static ISO_DURATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^pt(?:\d{1,6}(?:\.\d+)?[hms])+\b"));
static COUNTDOWN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d+):(\d\d)(?::(\d\d))?"));
static BARE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(\d+(?:\.\d+)?)(?:\.?\s*$|\.\s|\s*["'\\,;)}\n])"#));

/// The soonest reset still to come that a lower-case `message` states.
pub(crate) fn find(message: &str, now: Instant, calendar: Calendar) -> Option<Instant> {
    let from = |start: usize| crate::text::clip(&message[start..], TIME_CHARS);
    let written = |text| span(text).map(|(span, rest)| (now + span, rest)).or_else(|| clock::read(text, now, calendar));
    let cues = CUE.captures_iter(message).filter(|cue| cue.name("past").is_none());
    let after_cues = cues.filter_map(|cue| cue.get(0)).filter_map(|cue| {
        let text = from(cue.end());
        number(cue.as_str(), text, now).or_else(|| Some(written(text)?.0))
    });
    let mut read_to = 0;
    let before_verbs = CHINESE_START.find_iter(if message.is_ascii() { "" } else { message }).filter_map(|start| {
        // The "30 分钟" of "1 小时 30 分钟" is no time of its own.
        let text = (start.start() >= read_to).then(|| from(start.start()))?;
        let (at, rest) = written(text)?;
        read_to = start.start() + text.len() - rest.len();
        CHINESE_VERB.is_match(rest).then_some(at)
    });
    after_cues.chain(before_verbs).filter(|at| *at > now).min()
}

/// A length of time at the start of `text`, and what follows it.
fn span(text: &str) -> Option<(Duration, &str)> {
    if let Some(found) = ISO_DURATION.find(text) {
        let span: jiff::SignedDuration = found.as_str().parse().ok()?;
        return Some((span.unsigned_abs(), &text[found.end()..]));
    }
    let (mut total, mut rest, mut last_unit) = (0.0, text, f64::INFINITY);
    while let Some(found) = AMOUNT.captures(rest) {
        let is_named = |names: &str| {
            names.split(' ').any(|name| [Some(&found[2]), found[2].strip_suffix('s')].contains(&Some(name)))
        };
        let Some(&(_, unit)) = UNITS.iter().find(|(names, unit)| *unit < last_unit && is_named(names)) else { break };
        let spelt = SPELT.iter().find(|(names, _)| names.split('|').any(|name| name == &found[1]));
        total += spelt.map(|(_, count)| *count).or_else(|| found[1].replace(',', "").parse().ok())? * unit;
        (rest, last_unit) = (&rest[found[0].len()..], unit);
    }
    last_unit.is_finite().then(|| (seconds(total), rest))
}

/// A number without a unit, where its size or its `cue` says what it is.
fn number(cue: &str, text: &str, now: Instant) -> Option<Instant> {
    if let Some(found) = COUNTDOWN.captures(text).filter(|_| cue.trim_end().ends_with(" in")) {
        // Two parts may be hours and minutes, but minutes and seconds is the sooner reading.
        let parts = found.iter().skip(1).flatten().filter_map(|part| part.as_str().parse::<f64>().ok());
        return Some(now + seconds(parts.fold(0.0, |total, part| total * 60.0 + part)));
    }
    let number: f64 = BARE_NUMBER.captures(text)?[1].parse().ok()?;
    match number {
        1e12..1e13 => Some(Instant::from_millis(crate::whole(number))),
        1e9..1e10 => Some(Instant::from_millis(crate::whole(number * 1000.0))),
        _ if cue.contains("ms") => Some(now + seconds(number / 1000.0)),
        _ if cue.contains("after") || cue.contains("seconds") => Some(now + seconds(number)),
        _ => None,
    }
}
