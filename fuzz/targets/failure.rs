#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| yardmaster_core::fuzz::failure(input));
