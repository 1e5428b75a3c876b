//! The steps that the coming days may bring, as several scenarios.
//!
//! In each, the present sitting goes on at its pace for a while. After that every day repeats an earlier working day
//! or weekend day, and so is as bursty as real ones.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use super::Capacity;
use crate::{
    real,
    time::{Calendar, HOUR, Instant},
};

/// Four of each weekday.
const REMEMBERED_DAYS: u64 = 28;
/// The local hours over which a day is spread until its like has been seen, and the share of it at weekends.
const WORKING_HOURS: Range<u64> = 9..22;
const WEEKEND_SHARE: f64 = 0.3;
/// A sitting ends when no child has started for so long.
const PAUSE: Duration = HOUR;
/// A sitting's pace follows its last so many hours.
const RECENT_HOURS: f64 = 0.5;
/// A sitting counts as so many hours older than it is, so that its first fan-out is not taken for a flood.
const FIRST_HOURS: f64 = 0.15;
/// How long a sitting usually has still to go.
const SITTING_HOURS: f64 = 0.9;

pub(crate) const SCENARIOS: usize = 8;
/// For each scenario: how much busier it is than the days that it repeats,
const BUSIER: [f64; SCENARIOS] = [0.5, 0.7, 0.8, 0.95, 1.05, 1.2, 1.4, 2.0];
/// and how much longer its sitting is. These are quantiles of the exponential distribution, shuffled.
const LONGER: [f64; SCENARIOS] = [0.83, 0.21, 2.77, 0.37, 1.16, 0.06, 1.67, 0.58];

/// When children's steps were answered.
#[derive(Debug, Default)]
pub(super) struct History {
    /// By local day since the epoch, and by hour.
    days: BTreeMap<u64, [f64; 24]>,
    sitting_began: Instant,
    last_start: Instant,
    /// The children that had started by then, the earlier ones counting less.
    starts: f64,
}

pub(crate) struct Forecast<'a> {
    history: &'a History,
    calendar: Calendar,
    now: Instant,
    /// The steps that running children have left.
    outstanding: f64,
    /// The sitting's steps an hour.
    pace: f64,
}

impl History {
    pub(super) fn note(&mut self, is_first: bool, calendar: Calendar, now: Instant) {
        let (today, hour) = local(calendar, now);
        self.days.entry(today).or_default()[hour] += 1.0;
        if is_first {
            self.days.retain(|day, _| day + REMEMBERED_DAYS >= today);
            if now - self.last_start >= PAUSE {
                self.sitting_began = now;
            }
            (self.starts, self.last_start) = (self.starts * fading(now - self.last_start) + 1.0, now);
        }
    }

    fn starts_an_hour(&self, now: Instant) -> f64 {
        let watched = RECENT_HOURS * (1.0 - fading(now - self.sitting_began));
        self.starts * fading(now - self.last_start) / (watched + FIRST_HOURS)
    }
}

impl Capacity {
    /// While so many children are `running`.
    pub(crate) fn forecast(&self, running: u32, now: Instant) -> Forecast<'_> {
        let (history, run) = (&self.history, self.workload.run());
        let outstanding = f64::from(running.max(1)) * run;
        Forecast { history, calendar: self.calendar(), now, outstanding, pace: history.starts_an_hour(now) * run }
    }
}

impl Forecast<'_> {
    /// The steps that can be expected before the sitting ends.
    pub(crate) fn in_hand(&self) -> f64 {
        self.outstanding + self.pace * SITTING_HOURS
    }

    /// For each scenario, the steps in each of the coming `slots`. A day is known to bring at least `steps_a_day`.
    pub(crate) fn scenarios(&self, slots: &[Range<Instant>], steps_a_day: f64) -> [Vec<f64>; SCENARIOS] {
        let (days, (today, _)) = (&self.history.days, local(self.calendar, self.now));
        let past = days.keys().next().map_or(today, |first| today.min(*first))..today;
        let usual = (days.values().flatten().sum::<f64>() / real(past.end - past.start + 1)).max(steps_a_day);
        let mut scenarios: [Vec<f64>; SCENARIOS] = Default::default();
        for of_day in slots.chunk_by(|a, b| local(self.calendar, a.start).0 == local(self.calendar, b.start).0) {
            let (day, _) = local(self.calendar, of_day[0].start);
            // Beside the earlier days there is an even one, which matters while few have been seen.
            let alike = past.clone().filter(|other| is_weekend(*other) == is_weekend(day));
            let models: Vec<_> =
                alike.map(|day| days.get(&day).copied().unwrap_or_default()).chain([even(day, usual)]).collect();
            // Scenarios take days that are evenly apart, so that few of them cover the record well.
            let mut rng = fastrand::Rng::with_seed(day);
            let (mut turns, first): ([usize; SCENARIOS], _) = (std::array::from_fn(|it| it), rng.usize(..models.len()));
            rng.shuffle(&mut turns);
            for (scenario, steps) in scenarios.iter_mut().enumerate() {
                let model = &models[(first + turns[scenario] * models.len() / SCENARIOS) % models.len()];
                steps.extend(of_day.iter().map(|slot| {
                    let length = hours(slot.end - slot.start);
                    let sitting = (SITTING_HOURS * LONGER[scenario] - hours(slot.start - self.now)).clamp(0.0, length);
                    sitting * self.pace
                        + (length - sitting) * BUSIER[scenario] * model[local(self.calendar, slot.start).1]
                }));
            }
        }
        for steps in &mut scenarios {
            steps[0] += self.outstanding;
        }
        scenarios
    }
}

/// A `day` of so many `steps`, were it a working day, spread over working hours.
fn even(day: u64, steps: f64) -> [f64; 24] {
    let an_hour = steps * if is_weekend(day) { WEEKEND_SHARE } else { 1.0 } / real(WORKING_HOURS.count());
    std::array::from_fn(|hour| if WORKING_HOURS.contains(&(hour as u64)) { an_hour } else { 0.0 })
}

/// What is left of a start's weight after a time.
fn fading(time: Duration) -> f64 {
    (-hours(time) / RECENT_HOURS).exp()
}

fn hours(span: Duration) -> f64 {
    span.div_duration_f64(HOUR)
}

/// The local day since the epoch, and the hour of that day.
fn local(calendar: Calendar, at: Instant) -> (u64, usize) {
    let seconds = (calendar.clock(at).as_millis() / 1000).saturating_add_signed(calendar.offset.seconds().into());
    let hour = seconds / HOUR.as_secs();
    (hour / 24, (hour % 24) as usize)
}

/// The epoch was a Thursday.
fn is_weekend(day: u64) -> bool {
    matches!(day % 7, 2 | 3)
}
