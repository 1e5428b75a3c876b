//! The subscriptions and metered keys that are simulated, with what they really charge.
//!
//! Where a provider does not publish its weights or sizes, those here are made up, and differ on purpose from
//! what the core assumes.

/// Seconds since the Monday midnight, local time, at which the simulation starts.
pub(super) type Time = u64;

pub(super) const HOUR: Time = 3600;
pub(super) const DAY: Time = 24 * HOUR;
pub(super) const WEEK: Time = 7 * DAY;
pub(super) const WEEKS: u32 = 4;
/// February 2027: four whole weeks that are also one month.
pub(super) const MONTH: Time = WEEKS as Time * WEEK;

/// One request, as a provider bills it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tokens {
    pub(super) uncached: u32,
    pub(super) cached: u32,
    pub(super) output: u32,
}

impl Tokens {
    fn weighed(self, [uncached, cached, output]: [f64; 3]) -> f64 {
        (f64::from(self.uncached) * uncached + f64::from(self.cached) * cached + f64::from(self.output) * output) / 1e6
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    Kimi,
    /// The Lite plan, on GLM-5.3.
    Glm,
    /// An older plan, which counts requests.
    Minimax,
    /// The Coding Plan at a tenth of its size, so that it can be used up.
    Alibaba,
    /// Go, on GLM-5.3.
    Opencode,
    DeepseekFlash,
    DeepseekPro,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Renewal {
    /// Five hours after the request that opened it.
    FromFirstUse,
    /// Five hours after each request.
    Sliding,
    /// Every week, from when the plan was bought.
    FromPurchase,
    /// On Monday, or on the first.
    Calendar(Time),
}

impl Renewal {
    pub(super) fn length(self) -> Time {
        match self {
            Self::FromFirstUse | Self::Sliding => 5 * HOUR,
            Self::FromPurchase => WEEK,
            Self::Calendar(length) => length,
        }
    }
}

impl Vendor {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kimi => "Kimi",
            Self::Glm => "GLM",
            Self::Minimax => "MiniMax",
            Self::Alibaba => "Alibaba",
            Self::Opencode => "OpenCode",
            Self::DeepseekFlash => "Flash",
            Self::DeepseekPro => "Pro",
        }
    }

    /// Shortest first, each with its size. A metered key has none.
    pub(super) fn windows(self) -> &'static [(Renewal, f64)] {
        use Renewal::{Calendar, FromFirstUse, FromPurchase, Sliding};
        match self {
            Self::Kimi => &[(FromFirstUse, 8.0), (FromPurchase, 40.0)],
            Self::Glm => &[(FromFirstUse, 2000.0), (FromPurchase, 10_000.0)],
            Self::Minimax => &[(FromFirstUse, 400.0), (FromPurchase, 2400.0)],
            Self::Alibaba => &[(Sliding, 600.0), (Calendar(WEEK), 4500.0), (Calendar(MONTH), 9000.0)],
            Self::Opencode => &[(FromFirstUse, 12.0), (FromPurchase, 30.0), (Calendar(MONTH), 60.0)],
            Self::DeepseekFlash | Self::DeepseekPro => &[],
        }
    }

    pub(super) fn is_metered(self) -> bool {
        self.windows().is_empty()
    }

    /// Dollars for a million uncached, cached and output tokens, at peak hours.
    pub(super) fn list_price(self) -> Option<[f64; 3]> {
        match self {
            Self::DeepseekFlash => Some([0.3, 0.006, 1.2]),
            Self::DeepseekPro => Some([1.32, 0.044, 3.96]),
            Self::Opencode => Some([1.4, 0.26, 4.4]),
            _ => None,
        }
    }

    /// What a request takes: from each of a plan's windows, or else in dollars.
    pub(super) fn charge(self, tokens: Tokens, at: Time, hours_east: i8) -> f64 {
        let beijing = (at + WEEK).wrapping_add_signed(i64::from(8 - hours_east) * HOUR.cast_signed());
        let (is_weekday, hour) = (beijing % WEEK < 5 * DAY, beijing % DAY / HOUR);
        let rate = |is_peak_hour: bool| if is_weekday && is_peak_hour { 1.0 } else { 0.5 };
        let listed = self.list_price().map_or(0.0, |price| tokens.weighed(price));
        match self {
            Self::Kimi => 0.002 + tokens.weighed([1.0, 0.2, 4.0]),
            Self::Glm => tokens.weighed([690.0, 170.0, 2400.0]) * rate(matches!(hour, 14..18)),
            Self::Minimax | Self::Alibaba => 1.0,
            Self::Opencode => listed,
            Self::DeepseekFlash | Self::DeepseekPro => listed * rate(matches!(hour, 9..12 | 14..18)),
        }
    }
}
