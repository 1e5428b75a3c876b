//! Tables that ship beside the core, so that a set-up which does not use them never loads them.
//!
//! They are fixed when the package is built. Reading one therefore leaves the core as deterministic as
//! reading a constant would.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;

/// Gives the JSON of the table with this name.
pub type DataSource = fn(&str) -> Option<String>;

static SOURCE: OnceLock<DataSource> = OnceLock::new();

/// Says where the tables are, for the life of the process. Without it there are no built-in prices, and
/// no time zones but fixed offsets.
pub fn set_data_source(source: DataSource) {
    SOURCE.get_or_init(|| source);
}

pub(crate) fn load<T: DeserializeOwned>(name: &str) -> Option<T> {
    #[cfg(test)]
    set_data_source(fixture);
    serde_json::from_str(&SOURCE.get()?(name)?).ok()
}

#[cfg(test)]
fn fixture(name: &str) -> Option<String> {
    let tables: serde_json::Value = serde_json::from_str(include_str!("prices/fixture.json")).unwrap();
    tables.get(name).map(ToString::to_string)
}
