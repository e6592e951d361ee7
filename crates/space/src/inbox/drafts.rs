//! A person's unsent words on an ask. Once the ask has closed, they are kept for a week.
//!
//! A draft is any JSON. Its client may name each state in a top-level `revision`. The name is the
//! client's and not a hash of ours, so that it can say it has seen a save whose response was lost.

use std::collections::BTreeMap;

use loopback_domain::{AskRecord, check_size};
use loopback_protocol::{
    Code, FrameV2, Problem,
    limits::{CLOSED_ASK_DRAFT_MS, DRAFT_REVISION_BYTES_MAX},
};
use serde_json::value::RawValue;

use crate::{
    Caller, Result, asks, from_json, sockets, store::jobs::JobKind, transaction::Transaction,
};

pub fn read(tx: &Transaction, caller: &Caller, id: String) -> Result<Box<RawValue>> {
    let json = tx.db.drafts().json(asks::find(tx, &id, None)?.number, &caller.actor.id)?;
    from_json(&json.ok_or_else(|| Problem::new(Code::NotFound, "You have no draft on this ask."))?)
}

pub fn save(
    tx: &mut Transaction,
    caller: &Caller,
    id: String,
    draft: Box<RawValue>,
    seen: Option<String>,
    pane: Option<String>,
) -> Result<()> {
    let ask = asks::find(tx, &id, None)?;
    check_size("This draft", &draft)?;
    check_seen(tx, caller, &ask, seen.as_deref())?;
    tx.db.drafts().save(ask.number, &caller.actor.id, draft.get())?;
    let frame =
        FrameV2::DraftSaved { ask_id: ask.head.id.clone(), revision: revision_of(draft.get()) };
    sockets::tell_tabs_of(tx, &caller.actor.id, pane.as_deref(), &frame)?;
    if ask.is_closed() { schedule_end(tx, &ask) } else { Ok(()) }
}

pub fn drop_own(
    tx: &mut Transaction,
    caller: &Caller,
    id: String,
    seen: Option<String>,
    pane: Option<String>,
) -> Result<()> {
    let ask = asks::find(tx, &id, None)?;
    check_seen(tx, caller, &ask, seen.as_deref())?;
    drop_and_tell(tx, caller, &ask, pane.as_deref())
}

/// A reply takes its author's draft with it. Other tabs may let their copy go only if the reply was
/// made in sight of it.
pub fn drop_for_reply(
    tx: &mut Transaction,
    caller: &Caller,
    ask: &AskRecord,
    was_seen: bool,
) -> Result<()> {
    if was_seen {
        drop_and_tell(tx, caller, ask, None)
    } else {
        tx.db.drafts().delete_one(ask.number, &caller.actor.id)
    }
}

fn drop_and_tell(
    tx: &mut Transaction,
    caller: &Caller,
    ask: &AskRecord,
    spared: Option<&str>,
) -> Result<()> {
    let Some(json) = tx.db.drafts().json(ask.number, &caller.actor.id)? else { return Ok(()) };
    tx.db.drafts().delete_one(ask.number, &caller.actor.id)?;
    let frame = FrameV2::DraftDropped { ask_id: ask.head.id.clone(), revision: revision_of(&json) };
    sockets::tell_tabs_of(tx, &caller.actor.id, spared, &frame)
}

/// Refuses to go on over a draft that the caller has not seen, if they say which they have.
pub fn check_seen(
    tx: &Transaction,
    caller: &Caller,
    ask: &AskRecord,
    seen: Option<&str>,
) -> Result<()> {
    let Some(seen) = seen else { return Ok(()) };
    let stored = tx.db.drafts().json(ask.number, &caller.actor.id)?;
    match stored.as_deref().and_then(revision_of) {
        Some(revision) if !seen.split(',').any(|each| each == revision) => Err(Problem::new(
            Code::DraftMoved,
            "Your draft was changed somewhere else. Read it, and add its `revision` to `seen`.",
        )),
        _ => Ok(()),
    }
}

fn revision_of(json: &str) -> Option<String> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let revision: String = serde_json::from_str(fields.get("revision")?.get()).ok()?;
    let fits_in_seen = (1..=DRAFT_REVISION_BYTES_MAX).contains(&revision.len())
        && revision.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    fits_in_seen.then_some(revision)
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
