//! A subscription as its provider keeps it.

use std::{collections::VecDeque, ops::Range};

use super::market::{MONTH, Renewal, Time, Vendor, WEEK};

#[derive(Clone, Debug)]
pub(super) struct Account {
    pub(super) vendor: Vendor,
    pub(super) windows: Vec<Window>,
}

#[derive(Clone, Debug)]
pub(super) struct Window {
    pub(super) renewal: Renewal,
    pub(super) size: f64,
    pub(super) used: f64,
    /// None if no request has opened it.
    pub(super) resets_at: Option<Time>,
    /// When in the week the plan was bought.
    purchase: Time,
    /// What a sliding window holds, each with when it lapses.
    charges: VecDeque<(Time, f64)>,
}

impl Account {
    pub(super) fn new(vendor: Vendor, purchase: Time) -> Self {
        let window =
            |&(renewal, size)| Window { renewal, size, used: 0.0, resets_at: None, purchase, charges: [].into() };
        Self { vendor, windows: vendor.windows().iter().map(window).collect() }
    }

    pub(super) fn advance(&mut self, now: Time) {
        self.windows.iter_mut().for_each(|window| window.advance(now));
    }

    /// When it takes requests again, if it now refuses them.
    pub(super) fn spent_until(&self) -> Option<Time> {
        self.windows.iter().filter(|window| window.used >= window.size).filter_map(|window| window.resets_at).max()
    }

    pub(super) fn charge(&mut self, amount: f64, now: Time) {
        for window in &mut self.windows {
            let lapses = now + window.renewal.length();
            window.used += amount;
            window.resets_at.get_or_insert(lapses);
            if window.renewal == Renewal::Sliding {
                window.charges.push_back((lapses, amount));
            }
        }
    }
}

impl Window {
    pub(super) fn share_used(&self) -> f64 {
        (self.used / self.size).min(1.0)
    }

    /// The period that a request at `now` opens or falls in, and what it allows.
    ///
    /// A week that the simulation covers only in part is cut to that part, in time and in size. So nobody gains by
    /// knowing when the simulation ends.
    pub(super) fn period(&self, now: Time) -> (Range<Time>, f64) {
        let length = self.renewal.length();
        let end = match self.renewal {
            Renewal::FromFirstUse | Renewal::Sliding => return (now..now + length, self.size),
            Renewal::FromPurchase => now + WEEK - (now + WEEK - self.purchase) % WEEK,
            Renewal::Calendar(_) => now + length - now % length,
        };
        let period = end.saturating_sub(length)..end.min(MONTH);
        let allowed = self.size * super::real(period.end - period.start) / super::real(length);
        (period, allowed)
    }

    fn advance(&mut self, now: Time) {
        if self.resets_at.is_some_and(|reset| reset > now) {
            return;
        }
        (self.used, self.resets_at) = match self.renewal {
            Renewal::FromFirstUse => (0.0, None),
            Renewal::Sliding => {
                let lapsed = self.charges.partition_point(|(lapses, _)| *lapses <= now);
                let freed: f64 = self.charges.drain(..lapsed).map(|(_, amount)| amount).sum();
                (self.used - freed, self.charges.front().map(|(lapses, _)| *lapses))
            }
            Renewal::FromPurchase | Renewal::Calendar(_) => {
                let (period, allowed) = self.period(now);
                (self.size - allowed, Some(period.end))
            }
        };
    }
}
