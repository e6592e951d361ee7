//! Tasks: waits that the client polls.

use loopback_domain::{
    AskRecord, AskResult, Delivery, Error, entry_at, poll_interval_ms, results, wording::Report,
};
use loopback_protocol::{Timestamp, limits::SECOND_MS};
use serde::{Deserialize, Serialize};

use super::{delivery, own_ask, waiters};
use crate::{
    Caller, Result,
    asks::{self, LoadedAsk},
    store::jobs::JobKind,
    transaction::Transaction,
};

/// How long past its next poll a task still counts as waiting.
const POLL_SLACK_MS: i64 = 10 * SECOND_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskState {
    pub space: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub poll_ms: u32,
    pub phase: TaskPhase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TaskPhase {
    Working,
    Completed(Box<Report>),
    Cancelled,
}

/// The poll that returns a result delivers it.
pub fn poll(
    tx: &mut Transaction,
    caller: &Caller,
    ask_id: String,
    turn: u32,
    poll_ms: [u32; 3],
) -> Result<TaskState> {
    let (mut ask, created_at) = find(tx, caller, &ask_id, turn)?;
    let poll_ms = poll_interval_ms(tx.now.since(created_at), poll_ms);
    let task = tx.db.tasks().read(ask.record.number, turn)?;

    let first_result = results(&ask.record, &ask.thread, turn).next();
    let (phase, updated_at) = match (first_result, task.cancelled_at) {
        (Some((result, delivery)), _) => {
            let report = super::results::report(tx, &ask, result)?;
            let mut report =
                super::results::addressed(tx, caller, &ask.record, &Default::default(), report)?;
            // Polling again is the same call, so it gets the same result.
            report.redelivered = task.redelivered.unwrap_or(delivery != Delivery::Fresh);
            if report.owner.is_some() {
                delivery::advance(tx, &ask.record, result, Delivery::Handed)?;
            } else if task.redelivered.is_none() && !report.delivery_unrecorded {
                tx.db.tasks().complete(ask.record.number, turn, report.redelivered)?;
                delivery::confirm(tx, &mut ask.record, result)?;
            }
            let at = match result {
                AskResult::Reply(turn) => {
                    entry_at(&ask.thread, turn).map(|record| record.entry.at())
                }
                AskResult::Close => ask.record.head.closed_at,
            };
            (TaskPhase::Completed(Box::new(report)), at.unwrap_or(created_at))
        }
        (None, Some(at)) => (TaskPhase::Cancelled, at),
        (None, None) => {
            note_poll(tx, &mut ask.record, i64::from(poll_ms) + POLL_SLACK_MS)?;
            (TaskPhase::Working, created_at)
        }
    };
    Ok(TaskState { space: tx.state.name.clone(), created_at, updated_at, poll_ms, phase })
}

pub fn check(tx: &mut Transaction, caller: &Caller, ask_id: String, turn: u32) -> Result<()> {
    find(tx, caller, &ask_id, turn).map(drop)
}

pub fn cancel(tx: &mut Transaction, caller: &Caller, ask_id: String, turn: u32) -> Result<()> {
    let (mut ask, _) = find(tx, caller, &ask_id, turn)?;
    if results(&ask.record, &ask.thread, turn).next().is_some() {
        return Ok(());
    }
    tx.db.tasks().cancel(ask.record.number, turn, tx.now)?;
    set_polled_until(tx, &mut ask.record, None)
}

/// The job.
pub fn end_polling(tx: &mut Transaction, ask_id: &str) -> Result<()> {
    tx.db.asks().by_id(ask_id)?.map_or(Ok(()), |mut ask| set_polled_until(tx, &mut ask, None))
}

/// Starts, extends or ends the time for which polls make this ask count as waited on.
fn set_polled_until(
    tx: &mut Transaction,
    ask: &mut AskRecord,
    until: Option<Timestamp>,
) -> Result<()> {
    let was = waiters::is_waited_on(tx, ask);
    ask.polled_until = until;
    tx.db.asks().set_polled_until(ask.number, until)?;
    tx.db.jobs().schedule_or_cancel(JobKind::EndTaskPolling, &ask.head.id, until)?;
    waiters::note_possible_flip(tx, ask, was);
    Ok(())
}

pub fn note_poll(tx: &mut Transaction, ask: &mut AskRecord, span_ms: i64) -> Result<()> {
    delivery::refresh_wait_stamp(tx, ask)?;
    let lasts = ask.polled_until.is_some_and(|until| until.since(tx.now) >= span_ms / 2);
    if lasts || !tx.db.does_housekeeping() {
        return Ok(());
    }
    set_polled_until(tx, ask, Some(tx.now.plus(span_ms)))
}

/// The task's ask, and the time of its turn.
fn find(
    tx: &mut Transaction,
    caller: &Caller,
    ask_id: &str,
    turn: u32,
) -> Result<(LoadedAsk, Timestamp)> {
    let record = own_ask(tx, caller, ask_id)?;
    let ask = asks::load(tx, record)?;
    let at = match turn {
        0 => Some(ask.record.head.created_at),
        _ => entry_at(&ask.thread, turn)
            .and_then(|record| record.entry.agent())
            .map(|entry| entry.at),
    };
    Ok((ask, at.ok_or_else(|| Error::AskNotFound(format!("{ask_id}:{turn}")))?))
}
