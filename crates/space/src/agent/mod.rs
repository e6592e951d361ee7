//! What agents do.

mod answers;
mod delivery;
pub mod listing;
mod opening;
pub mod tasks;
pub mod waiters;
pub mod waiting;

use loopback_domain::AskRecord;
use loopback_protocol::ADMIN;

use crate::{Caller, Result, asks, transaction::Transaction};

/// An ask as a tool may reach it: only `admin` reaches other people's.
fn own_ask(tx: &mut Transaction, caller: &Caller, id: &str) -> Result<AskRecord> {
    asks::find_for_move(tx, id, caller.confined_to(ADMIN))
}
