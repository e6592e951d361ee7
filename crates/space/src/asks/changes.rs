//! The one path by which an ask is stored or changes: its waiting calls are served, its jobs are
//! kept in step, and inboxes and channels are told.

use std::rc::Rc;

use loopback_domain::{
    AskRecord, AskResult, Delivery, EntryRecord, entry_uploads, is_blank, manifests_of, turns,
    wording::Report,
};
use loopback_protocol::{ClosedReason, Entry, HumanEntry, Status};

use super::{LoadedAsk, deleting};
use crate::{
    Result,
    agent::{results, waiters},
    bridge::link,
    inbox::{broadcast::InboxUpdate, drafts},
    manifests,
    notify::enqueue,
    search,
    store::{asks::Origin, jobs::JobKind},
    transaction::Transaction,
    uploads,
};

/// Stores a new ask, and gives it its number and its place in the order of changes.
pub fn insert(
    tx: &mut Transaction,
    ask: &mut AskRecord,
    prompt_json: &str,
    origin: Origin,
) -> Result<()> {
    let tally = tx.state.count_change((!ask.is_closed()).into());
    ask.changed = tally.counter;
    ask.number = tx.db.asks().insert(ask, prompt_json, origin, tally)?;
    search::index_later_if_long(tx, ask, prompt_json.len())?;
    match (ask.head.closed_at, ask.head.expires_at) {
        (Some(closed_at), _) => deleting::schedule_retention_of(tx, closed_at),
        (None, Some(expires_at)) => {
            tx.db.jobs().schedule(JobKind::ExpireAsk, &ask.head.id, expires_at)
        }
        (None, None) => Ok(()),
    }
}

/// Appends one side's entries, which share a time.
pub fn append(
    tx: &mut Transaction,
    ask: &mut LoadedAsk,
    entries: Vec<EntryRecord>,
    status: Status,
) -> Result<()> {
    let stored = ask.record.turn;
    for record in entries {
        ask.record.add_entry(&record.entry);
        ask.thread.push(record);
    }
    ask.record.set_status(status);

    if ask.thread.last().is_some_and(|last| last.entry.human().is_some()) {
        let result = AskResult::Reply(ask.record.turn);
        let report = Report { is_news: true, ..results::report(tx, ask, result)? };
        if waiters::serve(tx, &mut ask.record, result, &report)?
            && let Some(last) = ask.thread.last_mut()
        {
            last.delivery = Delivery::Handed;
        }
    }
    for (turn, record) in turns(&ask.thread).skip(stored as usize) {
        tx.db.entries().insert(ask.record.number, turn, record)?;
        uploads::mark_shown(tx, ask.record.number, entry_uploads(&record.entry))?;
        manifests::mark_shown(tx, ask.record.number, &manifests_of(record.entry.blocks())?)?;
    }
    let reply = ask.thread.last().and_then(|last| last.entry.human());
    store_change(tx, &mut ask.record, reply, true)?;
    tx.inbox_updates.push(InboxUpdate::Appended {
        record: ask.record.clone(),
        prompt_json: Rc::clone(&ask.prompt_json),
        thread: ask.thread.clone(),
    });
    search::remember_words(tx, ask);
    search::index_later_if_long(tx, &ask.record, ask.prompt_bytes())?;
    // A call that was handed it has acknowledged or let go by its bridge's next sync.
    let may_lie_uncollected = ask.record.has_guests
        || ask.thread.last().is_some_and(|last| last.delivery == Delivery::Fresh);
    if may_lie_uncollected { tell_bridge(tx, &ask.record) } else { Ok(()) }
}

/// Marks the reply that ends the thread, and leaves the ask as it stood before it.
pub fn take_back_last_reply(tx: &mut Transaction, ask: &mut LoadedAsk) -> Result<()> {
    let Some(EntryRecord { entry: Entry::Human(last), .. }) = ask.thread.last_mut() else {
        return Ok(());
    };
    last.taken_back_at = Some(tx.now);
    let (taken, record) = (last.clone(), &mut ask.record);
    tx.db.entries().rewrite(record.number, record.turn, &Entry::Human(taken.clone()))?;

    let mut in_force = ask.thread.iter().rev().filter(|earlier| {
        earlier.entry.agent().is_some() || earlier.entry.reply_in_force().is_some()
    });
    let owes_answer = in_force.clone().next().is_some_and(|latest| latest.entry.human().is_some());
    let latest_reply =
        in_force.find_map(|earlier| Some((earlier.entry.human()?, earlier.delivery)));
    record.set_latest_reply(latest_reply.map(|(entry, _)| entry));
    record.reply_delivered =
        latest_reply.is_some_and(|(_, delivery)| delivery == Delivery::Delivered);
    record.head.status = if owes_answer { Status::AwaitingAgent } else { Status::AwaitingHuman };
    record.head.updated_at = tx.now;
    let was_closed = record.head.closed_at.take().is_some();
    tx.db.standing_answers().delete_made_from(&record.head.id)?;
    tx.db.jobs().cancel(JobKind::DropDrafts, &record.head.id)?;
    tx.db.jobs().schedule_or_cancel(JobKind::ExpireAsk, &record.head.id, record.head.expires_at)?;

    let tally = tx.state.count_change(was_closed.into());
    tx.db.asks().update(record, tally, false)?;
    search::index_later_if_long(tx, &ask.record, ask.prompt_bytes())?;
    let record = &ask.record;
    enqueue::reply_taken_back(tx, record, &taken)?;
    tx.inbox_updates.push(InboxUpdate::Changed(record.clone()));
    tell_bridge(tx, record)
}

fn tell_bridge(tx: &mut Transaction, ask: &AskRecord) -> Result<()> {
    let owner = ask.head.agent_id.as_deref().filter(|_| ask.is_bridged);
    owner.map_or(Ok(()), |id| link::send_news_by_id(tx, id))
}

/// Closes an ask without a reply. Its prompt is not read, so closing many takes little memory.
pub fn close(
    tx: &mut Transaction,
    ask: &mut AskRecord,
    reason: ClosedReason,
    note: Option<String>,
) -> Result<()> {
    ask.head.status = Status::Closed;
    ask.head.closed_at = Some(tx.state.next_closed_at(tx.now));
    ask.head.closed_reason = Some(reason);
    ask.head.closed_note = note.filter(|note| !is_blank(note));
    if let Some(report) = Report::of_close(ask)
        && waiters::serve(tx, ask, AskResult::Close, &report)?
    {
        ask.close_delivery = Delivery::Handed;
    }
    search::forget_words(tx, &ask.head.id);
    store_change(tx, ask, None, ask.head.closed_note.is_some())?;
    tx.inbox_updates.push(InboxUpdate::Changed(ask.clone()));
    Ok(())
}

/// The job.
pub fn expire(tx: &mut Transaction, ask_id: &str) -> Result<()> {
    tx.db.asks().by_id(ask_id)?.map_or(Ok(()), |ask| expire_if_overdue(tx, ask).map(drop))
}

/// Its job may be far back in a long queue, and nothing may reach an ask whose time has run out.
pub fn expire_if_overdue(tx: &mut Transaction, mut ask: AskRecord) -> Result<AskRecord> {
    if ask.is_overdue(tx.now) && !tx.db.is_read_only() {
        close(tx, &mut ask, ClosedReason::Expired, None)?;
    }
    Ok(ask)
}

fn store_change(
    tx: &mut Transaction,
    ask: &mut AskRecord,
    reply: Option<&HumanEntry>,
    has_new_words: bool,
) -> Result<()> {
    if ask.polled_until.take().is_some() {
        tx.db.jobs().cancel(JobKind::EndTaskPolling, &ask.head.id)?;
    }
    if let Some(closed_at) = ask.head.closed_at {
        if ask.head.expires_at.is_some() {
            tx.db.jobs().cancel(JobKind::ExpireAsk, &ask.head.id)?;
        }
        if tx.state.due_at(JobKind::IndexInFull).is_some() {
            tx.db.jobs().cancel(JobKind::IndexInFull, &ask.head.id)?;
        }
        deleting::schedule_retention_of(tx, closed_at)?;
        drafts::schedule_end(tx, ask)?;
    }
    let tally = tx.state.count_change(-i64::from(ask.is_closed()));
    tx.db.asks().update(ask, tally, has_new_words)?;
    enqueue::ask_changed(tx, ask, reply)
}
