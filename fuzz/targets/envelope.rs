#![no_main]

#[path = "../../crates/protocol/tests/protocol/fuzzed/envelope.rs"]
mod envelope;

libfuzzer_sys::fuzz_target!(|input: &[u8]| envelope::check(input));
