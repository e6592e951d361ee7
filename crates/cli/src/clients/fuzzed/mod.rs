//! What must hold for any bytes at all. The target in `fuzz/` runs this same check.

mod check;

use super::{jsonc, toml};

#[test]
fn kept_inputs_pass() {
    crate::replay::replay("settings", check::check);
}
