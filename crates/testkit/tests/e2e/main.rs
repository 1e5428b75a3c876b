//! End-to-end tests: the packed plugin in the real host, with only the providers scripted.
//!
//! The suite is compiled twice, so that every test runs under both host contracts. It needs
//! `cargo xtask pack` first. Each test has a host to itself, and the test runner starts one per core.

#![expect(clippy::duplicate_mod, reason = "one copy of the suite for each contract")]

mod record;
mod stand_in;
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
