//! Numbers and times as people read them.

use std::time::Duration;

use crate::{
    quota::ShownUnit as Unit,
    real,
    text::Text,
    time::{Calendar, Instant},
    whole,
};

/// Such as `1,234,567`.
pub(crate) fn grouped(count: u64) -> String {
    match (count / 1000, count % 1000) {
        (0, units) => units.to_string(),
        (thousands, units) => format!("{},{units:03}", grouped(thousands)),
    }
}

/// Such as `1 request` or `1,200 requests`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Two decimals, and up to four below 1, where a single request's cost lies.
pub(crate) fn money(cost: f64) -> String {
    // Sums of the same costs in another order must not round apart.
    let cost = (cost * 1e9).round() / 1e9;
    if cost >= 1.0 {
        return format!("{cost:.2}");
    }
    let digits = format!("{cost:.4}");
    format!("{:0<4}", digits.trim_end_matches('0'))
}

pub(super) fn amount(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Tokens | Unit::Requests => grouped(whole(value)),
        Unit::Percent => percent(value / 100.0),
        Unit::Cost => money(value),
    }
}

/// Halves round up, as they do in the panel.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (100.0 * share).round())
}

/// Such as `██████░░░░`. It is full only when all is used.
pub(super) fn bar(used: f64, limit: f64) -> String {
    const CELLS: u64 = 10;
    let filled = if used >= limit { CELLS } else { whole((real(CELLS) * used / limit).round()).min(CELLS - 1) };
    (0..CELLS).map(|cell| if cell < filled { '█' } else { '░' }).collect()
}

pub(crate) fn span(millis: u64) -> Text {
    Text::span(Duration::from_millis(millis))
}

/// The time of day, after the date unless it is that of `now`.
pub(super) fn moment(calendar: Calendar, at: Instant, now: Instant) -> String {
    calendar.show(at).trim_start_matches(&format!("{} ", calendar.day(now))).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_in_thousands() {
        assert_eq!([0, 999, 1000, 12_005_060].map(grouped), ["0", "999", "1,000", "12,005,060"]);
    }

    #[test]
    fn small_costs_keep_their_digits() {
        let costs = [0.0, 0.0004, 0.2127, 0.6, 0.999_99, 12.346];
        assert_eq!(costs.map(money), ["0.00", "0.0004", "0.2127", "0.60", "1.00", "12.35"]);
    }
}
