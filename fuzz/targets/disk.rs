#![no_main]

#[path = "../../crates/disk/src/fuzzed/check.rs"]
mod check;
#[path = "../../crates/disk/src/git/record.rs"]
mod record;

use loopback_disk::{Folders, Scope, escaped, path_of, read};

libfuzzer_sys::fuzz_target!(|input: &[u8]| check::check(input));
