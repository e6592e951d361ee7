//! What agents' and people's operations share: finding an ask, loading it, changing it.

pub mod changes;
pub mod deleting;
mod loading;

pub use loading::{AskDocument, LoadedAsk, load, load_thread, placeholder_prompt};
use loopback_domain::{AskRecord, Error};

use crate::{Result, transaction::Transaction};

/// The ask with this id. With a `raiser`, anyone else's is as unknown as one that never was.
pub fn find(tx: &Transaction, id: &str, raiser: Option<&str>) -> Result<AskRecord> {
    let found = tx.db.asks().by_id(id)?.filter(|ask| raiser.is_none() || ask.raiser_id() == raiser);
    Ok(found.ok_or_else(|| Error::AskNotFound(id.into()))?)
}

/// As [`find`], for an operation that acts on the ask.
pub fn find_for_move(tx: &mut Transaction, id: &str, raiser: Option<&str>) -> Result<AskRecord> {
    let record = find(tx, id, raiser)?;
    changes::expire_if_overdue(tx, record)
}
