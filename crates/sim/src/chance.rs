//! Random draws that depend only on the seed and on what they are for.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use fastrand_contrib::RngExt;

pub(crate) fn rng(key: impl Hash) -> Rng {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// A random factor whose median is 1.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spread {
    None,
    /// With this standard deviation of the logarithm.
    LogNormal(f64),
    /// With this shape; under 2 it has no variance.
    Pareto(f64),
}

impl Spread {
    pub(crate) fn draw(self, rng: &mut Rng) -> f64 {
        match self {
            Self::None => 1.0,
            Self::LogNormal(sigma) => rng.f64_normal(0.0, sigma).exp(),
            Self::Pareto(shape) => (2.0 * (1.0 - rng.f64())).powf(-shape.recip()),
        }
    }
}
