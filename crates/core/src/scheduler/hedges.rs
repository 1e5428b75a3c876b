//! Keeps hedges few. Each one spends a credit, and gets it back only if it wins.
//!
//! So hedges that do not pay stay within a small share of requests, however heavy a route's tail is.

/// Hedges that may be in doubt at once.
const MOST_CREDIT: f64 = 3.0;
const CREDIT_PER_REQUEST: f64 = 0.004;

#[derive(Debug)]
pub(super) struct HedgeBudget {
    credit: f64,
}

impl Default for HedgeBudget {
    fn default() -> Self {
        Self { credit: MOST_CREDIT }
    }
}

impl HedgeBudget {
    pub(super) fn allows(&self) -> bool {
        self.credit >= 1.0
    }

    pub(super) fn request_sent(&mut self) {
        self.earn(CREDIT_PER_REQUEST);
    }

    pub(super) fn hedge_sent(&mut self) {
        self.credit -= 1.0;
    }

    pub(super) fn hedge_won(&mut self) {
        self.earn(1.0);
    }

    fn earn(&mut self, credit: f64) {
        self.credit = (self.credit + credit).min(MOST_CREDIT);
    }
}
