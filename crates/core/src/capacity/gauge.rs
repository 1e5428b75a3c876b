//! A count that cannot drift: it is the number of tokens that are alive.

use std::rc::Rc;

#[derive(Debug, Default)]
pub(super) struct Gauge(Rc<()>);

/// One unit of a [`Gauge`], until it is dropped.
#[derive(Debug)]
pub(super) struct Token {
    _unit: Rc<()>,
}

impl Gauge {
    pub(super) fn take(&self) -> Token {
        Token { _unit: Rc::clone(&self.0) }
    }

    pub(super) fn count(&self) -> u32 {
        (Rc::strong_count(&self.0) - 1).try_into().unwrap_or(u32::MAX)
    }
}
