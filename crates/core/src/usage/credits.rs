//! How a plan that is read from its provider weighs a request, so that it can be counted between readings.

use std::sync::LazyLock;

use crate::{
    config::UsageSource,
    prices::{Peak, Price},
    time::Instant,
};

/// Where a provider does not say: the proportions of most price lists. The scale is learned from readings.
const USUAL: Price = weights(1.0, 0.1, 5.0);
/// GLM's published credits for a million tokens, at peak hours. Its other models are taken to cost as GLM-5.3.
const GLM: Price = weights(690.0, 170.0, 2400.0);
const GLM_FLASH: Price = weights(230.0, 56.0, 800.0);
static GLM_PEAK: LazyLock<Peak> = LazyLock::new(|| Peak::on_weekdays(&[(14, 18)], 8));

const fn weights(input: f64, cache_read: f64, output: f64) -> Price {
    Price { input, output, cache_read, cache_write: input }
}

/// The credits that a million tokens take `at` some time, on a model with this `price`.
pub(crate) fn credits(source: UsageSource, model: &str, price: Option<Price>, at: Instant) -> Price {
    match source {
        UsageSource::Glm => {
            let is_flash = model.as_bytes().windows(5).any(|part| part.eq_ignore_ascii_case(b"flash"));
            let peak = if is_flash { GLM_FLASH } else { GLM };
            if GLM_PEAK.holds(at) { peak } else { weights(peak.input / 2.0, peak.cache_read / 2.0, peak.output / 2.0) }
        }
        // Its windows hold dollars.
        UsageSource::Opencode => price.filter(|price| price.output > 0.0).unwrap_or(USUAL),
        _ => USUAL,
    }
}
