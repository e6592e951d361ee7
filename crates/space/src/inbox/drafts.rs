//! A person's unsent words on an ask. Once the ask has closed, they are kept for a week.

use loopback_domain::{AskRecord, check_size};
use loopback_protocol::{Code, Problem, limits::CLOSED_ASK_DRAFT_MS};
use serde_json::value::RawValue;

use crate::{Caller, Result, asks, from_json, store::jobs::JobKind, transaction::Transaction};

pub fn read(tx: &Transaction, caller: &Caller, id: String) -> Result<Box<RawValue>> {
    let json = tx.db.drafts().json(asks::find(tx, &id, None)?.number, &caller.actor.id)?;
    from_json(&json.ok_or_else(|| Problem::new(Code::NotFound, "You have no draft on this ask."))?)
}

pub fn save(tx: &Transaction, caller: &Caller, id: String, draft: Box<RawValue>) -> Result<()> {
    let ask = asks::find(tx, &id, None)?;
    check_size("This draft", &draft)?;
    tx.db.drafts().save(ask.number, &caller.actor.id, draft.get())?;
    if ask.is_closed() { schedule_end(tx, &ask) } else { Ok(()) }
}

pub fn drop_own(tx: &Transaction, caller: &Caller, id: String) -> Result<()> {
    tx.db.drafts().delete_one(asks::find(tx, &id, None)?.number, &caller.actor.id)
}

/// For a closed ask. The week runs from the close or the latest save, whichever is later.
pub fn schedule_end(tx: &Transaction, ask: &AskRecord) -> Result<()> {
    if tx.db.drafts().exist_for(ask.number)? {
        tx.db.jobs().schedule(
            JobKind::DropDrafts,
            &ask.head.id,
            tx.now.plus(CLOSED_ASK_DRAFT_MS),
        )?;
    }
    Ok(())
}

/// The job.
pub fn drop_all_of_ask(tx: &mut Transaction, ask_id: &str) -> Result<()> {
    tx.db.asks().by_id(ask_id)?.map_or(Ok(()), |ask| tx.db.drafts().delete(ask.number))
}
