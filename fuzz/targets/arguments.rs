#![no_main]

#[path = "../../crates/protocol/tests/protocol/fuzzed/arguments.rs"]
mod arguments;

libfuzzer_sys::fuzz_target!(|input: &[u8]| arguments::check(input));
