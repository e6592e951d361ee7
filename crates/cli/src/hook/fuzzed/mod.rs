//! What must hold for any bytes at all. The target in `fuzz/` runs this same check.

mod check;

use super::{Event, markdown, rules};

#[test]
fn kept_inputs_pass() {
    crate::replay::replay("hook", check::check);
}
