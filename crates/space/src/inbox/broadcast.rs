//! Telling the event sockets what a transaction did. Each frame is made once, and only if a socket
//! of its version is open.

use std::rc::Rc;

use loopback_domain::{AskRecord, EntryRecord};
use loopback_protocol::{Agent, FrameV2, limits::SOCKET_BACKLOG_BYTES_MAX};
use serde::Serialize;
use serde_json::value::RawValue;

use super::cursors::cursor;
use crate::{
    Result, Socket,
    agent::waiters,
    asks::{self, AskDocument},
    roster,
    sockets::{self, CREDENTIAL_ENDED, RECONNECT},
    to_json,
    transaction::Transaction,
};

pub enum InboxUpdate {
    Opened {
        record: AskRecord,
        prompt: Box<RawValue>,
    },
    /// New entries. Nobody waits on an ask at that instant, or at a `Changed`.
    Appended {
        record: AskRecord,
        prompt_json: Rc<str>,
        thread: Vec<EntryRecord>,
    },
    Changed(AskRecord),
    /// A delivery or a new owner, which version 1 is not told of.
    SummaryChanged(AskRecord),
    /// As it is stored.
    AgentChanged(Box<Agent>),
    /// For version 2, as it stands.
    Roster(FrameV2),
    /// Whether an agent waits may have flipped. The record is read if it is not at hand.
    Waiting {
        id: String,
        was: bool,
        record: Option<AskRecord>,
    },
}

/// A protocol `FrameV1` that holds an ask.
#[derive(Serialize)]
struct WholeAskFrame<A> {
    r#type: &'static str,
    ask: A,
}

/// The ask with this id and its prompt, if this very transaction has opened it.
pub fn just_opened<'u>(
    updates: &'u [InboxUpdate],
    id: &str,
) -> Option<(&'u AskRecord, &'u RawValue)> {
    updates.iter().find_map(|update| match update {
        InboxUpdate::Opened { record, prompt } if record.head.id == id => Some((record, &**prompt)),
        _ => None,
    })
}

pub fn send(tx: &mut Transaction, counter_before: i64) -> Result<()> {
    let updates = std::mem::take(&mut tx.inbox_updates);
    if updates.is_empty() {
        return Ok(());
    }
    let (mut version_1, mut version_2) = (Vec::new(), Vec::new());
    for (socket, subscriber) in sockets::subscribers(tx) {
        if subscriber.caller.has_expired(tx.now) {
            sockets::close(socket.as_ref(), CREDENTIAL_ENDED, "The credential expired");
        } else if subscriber.build != tx.settings.build {
            sockets::close(socket.as_ref(), RECONNECT, "The server was updated; reconnect");
        } else if socket.unsent_bytes() > subscriber.opening_bytes + SOCKET_BACKLOG_BYTES_MAX {
            sockets::close(socket.as_ref(), RECONNECT, "Too far behind; reconnect");
        } else if subscriber.version == 1 {
            version_1.push(socket);
        } else {
            version_2.push(socket);
        }
    }
    if version_1.is_empty() && version_2.is_empty() {
        return Ok(());
    }
    let updates = without_false_flips(tx, updates)?;
    if !version_1.is_empty() {
        send_whole_asks(tx, &version_1, &updates)?;
    }
    if !version_2.is_empty() {
        // First, so that an inbox knows an agent before it hears of its ask.
        for update in &updates {
            let frame = match update {
                InboxUpdate::AgentChanged(agent) => {
                    let agent = Box::new(roster::as_of_now(tx, *agent.clone()));
                    to_json(&FrameV2::AgentChanged { agent })?
                }
                InboxUpdate::Roster(frame) => to_json(frame)?,
                _ => continue,
            };
            version_2.iter().for_each(|socket| socket.send(&frame));
        }
        send_summaries(tx, &version_2, &updates, counter_before)?;
    }
    Ok(())
}

fn without_false_flips(tx: &Transaction, updates: Vec<InboxUpdate>) -> Result<Vec<InboxUpdate>> {
    let mut kept = Vec::new();
    for update in updates {
        let InboxUpdate::Waiting { id, was, record } = update else {
            kept.push(update);
            continue;
        };
        let record = if record.is_some() { record } else { tx.db.asks().by_id(&id)? };
        let flipped = |ask: &AskRecord| !ask.is_closed() && waiters::is_waited_on(tx, ask) != was;
        if let Some(mut record) = record.filter(flipped) {
            record.head.waiting = !was;
            kept.push(InboxUpdate::Waiting { id, was, record: Some(record) });
        }
    }
    Ok(kept)
}

/// Version 1: every step, as the whole ask.
fn send_whole_asks(
    tx: &Transaction,
    sockets: &[Rc<dyn Socket>],
    updates: &[InboxUpdate],
) -> Result<()> {
    for update in updates {
        let frame = match update {
            InboxUpdate::Opened { record, prompt } => {
                let ask = AskDocument::new(&record.head, prompt.get(), &[])?;
                to_json(&WholeAskFrame { r#type: "ask.opened", ask })?
            }
            InboxUpdate::Appended { record, prompt_json, thread } => {
                let ask = AskDocument::new(&record.head, prompt_json, thread)?;
                to_json(&WholeAskFrame { r#type: "ask.updated", ask })?
            }
            InboxUpdate::Changed(record) | InboxUpdate::Waiting { record: Some(record), .. } => {
                let r#type = "ask.updated";
                match just_opened(updates, &record.head.id).filter(|_| record.turn == 0) {
                    Some((_, prompt)) => {
                        let ask = AskDocument::new(&record.head, prompt.get(), &[])?;
                        to_json(&WholeAskFrame { r#type, ask })?
                    }
                    None => {
                        to_json(&WholeAskFrame { r#type, ask: asks::load(tx, record.clone())? })?
                    }
                }
            }
            InboxUpdate::Waiting { .. }
            | InboxUpdate::SummaryChanged(_)
            | InboxUpdate::AgentChanged(_)
            | InboxUpdate::Roster(_) => continue,
        };
        sockets.iter().for_each(|socket| socket.send(&frame));
    }
    Ok(())
}

/// Version 2: a summary of where each ask ended up.
fn send_summaries(
    tx: &Transaction,
    sockets: &[Rc<dyn Socket>],
    updates: &[InboxUpdate],
    counter_before: i64,
) -> Result<()> {
    let mut records = (updates.iter())
        .filter_map(|update| match update {
            InboxUpdate::Opened { record, .. }
            | InboxUpdate::Appended { record, .. }
            | InboxUpdate::Changed(record)
            | InboxUpdate::SummaryChanged(record) => Some(record),
            InboxUpdate::Waiting { record, .. } => record.as_ref(),
            InboxUpdate::AgentChanged(_) | InboxUpdate::Roster(_) => None,
        })
        .peekable();
    // A cursor must not pass a change that has yet to be sent.
    let mut counter = counter_before;
    while let Some(record) = records.next() {
        counter = counter.max(record.changed);
        if records.peek().is_some_and(|next| next.number == record.number) {
            continue;
        }
        let ask = Box::new(record.summary());
        let frame = to_json(&FrameV2::Changed { ask, cursor: cursor(tx, counter) })?;
        sockets.iter().for_each(|socket| socket.send(&frame));
    }
    Ok(())
}
