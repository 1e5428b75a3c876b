//! Numbers and times, which providers send now as numbers and now as text.

use jiff::Timestamp;
use serde_json::Value;

use crate::{time::Instant, whole};

pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// A code or an enumeration.
pub(super) fn integer(value: &Value) -> Option<u64> {
    number(value).map(whole)
}

/// From milliseconds since the epoch, or from RFC 3339. Zero stands for no time.
pub(super) fn instant(value: &Value) -> Option<Instant> {
    let spelt = || value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok();
    integer(value).or_else(spelt).filter(|millis| *millis > 0).map(Instant::from_millis)
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}
