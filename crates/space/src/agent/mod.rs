//! What agents do.

mod answers;
mod listing;
mod opening;
mod tasks;
mod waiters;
mod waiting;

use loopback_domain::AskRecord;
use loopback_protocol::ADMIN;

use crate::{Caller, Result, tx::Tx};

impl Tx<'_> {
    /// An ask as a tool may reach it: only `admin` reaches other people's.
    fn own_record(&self, caller: &Caller, id: &str) -> Result<AskRecord> {
        self.record(id, caller.confined_to(ADMIN))
    }
}
