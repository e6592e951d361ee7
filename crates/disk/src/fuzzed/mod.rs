//! What must hold for any bytes at all. The target in `fuzz/` runs this same check.

mod check;
#[path = "../../../../fuzz/replay.rs"]
mod replay;

use crate::git::record;

#[test]
fn kept_inputs_pass() {
    replay::replay("disk", check::check);
}
