#![no_main]
// It uses little of what it borrows.
#![allow(dead_code, unused_imports)]

#[path = "../../crates/cli/src/hook/fuzzed/check.rs"]
mod check;
#[path = "../../crates/cli/src/hook/event.rs"]
mod event;
#[path = "../../crates/cli/src/hook/markdown.rs"]
mod markdown;
#[path = "../../crates/cli/src/hook/rules.rs"]
mod rules;
#[path = "../../crates/cli/src/terminal.rs"]
mod terminal;

use event::Event;

libfuzzer_sys::fuzz_target!(|input: &[u8]| check::check(input));
