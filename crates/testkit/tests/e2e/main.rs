//! End-to-end tests: the packed plugin in the real host, with only the providers scripted.
//!
//! `contract` holds what the host's generation bears on, and is compiled once for each. `suite` and `once` run on one.
//! They need `cargo xtask pack` first. Each test has a host to itself, and the test runner starts one per core.

mod doubts;
mod fleet;
mod once;
mod record;
mod soak;
mod stand_in;
mod suite;
mod words;
mod world;

macro_rules! contract_on {
    ($($name:ident: $generation:ident),*) => {$(
        #[path = "."]
        #[allow(clippy::duplicate_mod, reason = "one copy for each generation")]
        mod $name {
            const GENERATION: yardmaster_testkit::Generation = yardmaster_testkit::Generation::$generation;
            mod contract;
        }
    )*};
}

contract_on!(installed: Installed, v0_2_2: V0_2_2, v0_3: V0_3, v0_4: V0_4);
