//! A plan whose provider says what is left: its last reading, and what has been counted since.
//!
//! Most providers give a window only as a share. Its size is then learned, as what was counted between readings over
//! the rise of the share. Nor do they say whether a request's size matters. So requests are counted both in credits
//! and by number, and the count that predicts the rises better, by least squares, is used.

use std::time::Duration;

use super::{
    Amount,
    meter::{Level, Meter, Present, slice_end},
};
use crate::{
    config::{Budget, Per, Unit},
    route::Id,
    time::Instant,
};

/// How long requests are remembered for adding to a reading. Readings are far more frequent while there is work.
const MEMORY: Duration = Duration::from_hours(5);
/// How long a reading that gives no reset is trusted.
const UNDATED_LIFE: Duration = Duration::from_mins(10);
/// The requests that a five-hour window is taken to hold until more is known: the smallest plans' figure.
const ASSUMED_REQUESTS: f64 = 300.0;
const ASSUMED_LENGTH: Duration = Duration::from_hours(5);
/// The assumption weighs as much as one step of a reading in whole percents.
const ASSUMED_RISE: f64 = 0.01;
/// Evidence is halved each time it covers this share of a window, so that a change of plan is followed.
const RISE_FOLLOWED: f64 = 0.2;
/// How far a share must have been seen to rise before a plan is taken to count requests.
const RISE_TO_JUDGE: f64 = 0.2;

/// What a provider says is left.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PlanReading {
    pub(crate) windows: Vec<ReadWindow>,
    pub(crate) balance: Option<Balance>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ReadWindow {
    pub(crate) length: Option<Duration>,
    /// The share that has gone, from 0 to 1.
    pub(crate) used: f64,
    /// By the clock. None if the window has not been opened.
    pub(crate) resets_at: Option<Instant>,
    /// In credits, if the provider states it.
    pub(crate) size: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Balance {
    pub(crate) amount: f64,
    pub(crate) currency: Id,
}

#[derive(Debug)]
pub(super) struct Gauge {
    /// In credits, and in requests.
    tallies: [Tally; 2],
    /// When it was last read, by the clock.
    pub(super) read_at: Instant,
    windows: Vec<Tracked>,
    pub(super) balance: Option<Balance>,
    /// The latest request.
    request: Amount,
    /// How far the shortest window has been seen to rise in all.
    risen: f64,
}

/// The requests since the last reading, in one unit.
#[derive(Debug)]
struct Tally {
    meter: Meter,
    /// What the counter that was open at the reading already held.
    before: f64,
    /// Over all readings: the sums of its count times the shortest window's rise, and of its count squared.
    products: f64,
    squares: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tracked {
    read: ReadWindow,
    /// What was counted between readings, and how far the share rose with that.
    counted: Amount,
    rise: f64,
}

impl Gauge {
    pub(super) fn new(provider: &Id) -> Self {
        Self {
            tallies: [Unit::Credits, Unit::Requests].map(|unit| Tally::new(provider, unit)),
            read_at: Instant::default(),
            windows: Vec::new(),
            balance: None,
            request: Amount { credits: 1.0, requests: 1.0, ..Amount::default() },
            risen: 0.0,
        }
    }

    pub(super) fn meters(&self) -> impl Iterator<Item = &Meter> {
        self.tallies.iter().map(|tally| &tally.meter)
    }

    /// Notes the scale of a request in credits.
    pub(super) fn expect(&mut self, amount: Amount) {
        if amount.credits > 0.0 {
            self.request.credits = amount.credits;
        }
    }

    pub(super) fn read(&mut self, reading: PlanReading, present: Present<'_>) {
        let time = present.clock();
        let counts = self.tallies.each_ref().map(|it| (it.counted_from(self.read_at, present) - it.before).max(0.0));
        let [credits, requests] = counts;
        let last = |read: &ReadWindow| self.windows.iter().find(|last| last.read.length == read.length);
        let rise = |read: &ReadWindow| {
            let last = last(read)?.read;
            let comparable = read.used >= last.used && last.resets_at.is_none_or(|reset| reset > time);
            (comparable && credits > 0.0 && time - self.read_at <= MEMORY).then_some(read.used - last.used)
        };
        let track = |read: &ReadWindow| {
            let last = Tracked { read: *read, ..last(read).copied().unwrap_or_default() };
            rise(read).map_or(last, |rise| last.risen(credits, requests, rise))
        };
        let shortest = reading.windows.first().and_then(rise);
        self.windows = reading.windows.iter().map(track).collect();
        self.balance = reading.balance;
        self.read_at = time;
        self.risen += shortest.unwrap_or(0.0);
        for (tally, count) in self.tallies.iter_mut().zip(counts) {
            tally.before = tally.counted_from(time, present);
            if let Some(rise) = shortest {
                tally.products += count * rise;
                tally.squares += count * count;
            }
        }
    }

    /// The level of each window, of which children leave the share `reserve`.
    pub(super) fn levels(&self, reserve: f64, present: Present<'_>) -> impl Iterator<Item = Level> {
        self.windows.iter().map(move |window| self.level(window, reserve, present))
    }

    /// Whether a window has reset, or half of what children had left has been counted off since it was read.
    pub(super) fn is_stale(&self, reserve: f64, present: Present<'_>) -> bool {
        self.windows.iter().any(|window| {
            let (level, was) = (self.level(window, reserve, present), window.read.used);
            let halfway = was.midpoint(1.0 - reserve);
            window.read.resets_at.is_some_and(|reset| reset <= present.clock())
                || (was < halfway && level.used >= halfway * level.size)
        })
    }

    pub(super) fn is_empty_balance(&self, time: Instant) -> bool {
        self.balance.as_ref().is_some_and(|balance| balance.amount <= 0.0) && time - self.read_at < UNDATED_LIFE
    }

    fn level(&self, window: &Tracked, reserve: f64, present: Present<'_>) -> Level {
        let (ReadWindow { length, used, resets_at, .. }, time) = (window.read, present.clock());
        let tally = self.tally();
        let unit = tally.meter.budget.unit;
        let size = window.size(unit, self.request);
        let expires = resets_at.unwrap_or(self.read_at + UNDATED_LIFE);
        let (share, from, before) = match resets_at {
            _ if time < expires => (used, self.read_at, tally.before),
            Some(reset) if reset > self.read_at => (0.0, reset, 0.0),
            _ => (0.0, self.read_at, tally.before),
        };
        let counted = tally.counted_from(from, present);
        let resets_at = resets_at.filter(|reset| *reset > time);
        let meter = tally.meter.key("");
        // Counting only guesses, and the provider refuses what is too much. So it stops children only to keep a reserve.
        let binds = reserve > 0.0 || share >= 1.0;
        Level {
            held: present.counters.held(&meter),
            meter,
            unit,
            size,
            used: share * size + (counted - before).max(0.0),
            kept: reserve * size,
            limit: if binds { size - reserve * size } else { f64::INFINITY },
            counted,
            after: first_counter(from),
            through: tally.meter.horizon(time),
            length,
            sliding: false,
            began: resets_at.zip(length).map(|(reset, length)| reset.before(length)),
            resets_at,
        }
    }

    /// The one in the unit that the plan seems to count. A stated size is in credits.
    fn tally(&self) -> &Tally {
        let [credits, requests] = &self.tallies;
        let is_open = self.risen >= RISE_TO_JUDGE && self.windows.iter().all(|window| window.read.size.is_none());
        if is_open && requests.fit() > credits.fit() { requests } else { credits }
    }
}

impl Tally {
    fn new(provider: &Id, unit: Unit) -> Self {
        let provider = Some(provider.clone());
        let budget = Budget { per: Per::Sliding(MEMORY), unit, limit: 0.0, provider, model: None };
        Self { meter: Meter::new("plan", budget), before: 0.0, products: 0.0, squares: 0.0 }
    }

    /// The part of the rises' squares that its counts explain.
    fn fit(&self) -> f64 {
        self.products * self.products / self.squares
    }

    fn counted_from(&self, time: Instant, present: Present<'_>) -> f64 {
        let (meter, through) = (self.meter.key(""), self.meter.horizon(present.clock()));
        present.counters.between(&meter, first_counter(time), through).fold(0.0, |sum, (_, amount)| sum + amount)
    }
}

impl Tracked {
    /// After one more `rise` of its share, which came with so many `credits` and `requests`.
    fn risen(self, credits: f64, requests: f64, rise: f64) -> Self {
        let weight = if self.rise >= RISE_FOLLOWED { 0.5 } else { 1.0 };
        let counted = Amount {
            credits: self.counted.credits * weight + credits,
            requests: self.counted.requests * weight + requests,
            ..self.counted
        };
        Self { counted, rise: self.rise * weight + rise, ..self }
    }

    fn size(&self, unit: Unit, request: Amount) -> f64 {
        // Plans' weeks hold about five of their five-hour windows, which the square root comes near.
        let longer = self.read.length.map_or(1.0, |length| length.div_duration_f64(ASSUMED_LENGTH).sqrt().max(1.0));
        let assumed = ASSUMED_REQUESTS * longer * request.of(unit);
        let learned = (self.counted.of(unit) + assumed * ASSUMED_RISE) / (self.rise + ASSUMED_RISE);
        self.read.size.filter(|size| *size > 0.0).unwrap_or(learned)
    }
}

/// The instant just before the counter that is open at `time` lapses.
fn first_counter(time: Instant) -> Instant {
    slice_end(time, MEMORY).before(Duration::from_millis(1))
}
