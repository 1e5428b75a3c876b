//! End-to-end tests: the packed plugin in the real host, with only the providers scripted.
//!
//! `suite` is compiled twice, so that its tests run under both host contracts; `once` holds those that
//! no contract bears on. They need `cargo xtask pack` first. Each test has a host to itself,
//! and the test runner starts one per core.

#![expect(clippy::duplicate_mod, reason = "one copy of the suite for each contract")]

mod once;
mod record;
mod stand_in;
mod words;
mod world;

use yardmaster_testkit::Contract;

#[path = "."]
mod installed {
    const CONTRACT: super::Contract = super::Contract::Installed;
    mod suite;
}

#[path = "."]
mod newer {
    const CONTRACT: super::Contract = super::Contract::Newer;
    mod suite;
}
