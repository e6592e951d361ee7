//! The calls attached to an ask. They are found by socket tag, so none is kept in memory.

use std::{collections::BTreeSet, rc::Rc};

use loopback_domain::{AskRecord, AskResult, Error, secret_hash, wording::Report};
use loopback_protocol::Summary;

use super::{delivery, results};
use crate::{
    Caller, Result, Socket,
    bridge::link,
    inbox::broadcast::InboxUpdate,
    sockets::{self, ALL_WAITS, Wait, WaitPhase},
    store::jobs::JobKind,
    transaction::Transaction,
    wait::{AwaitedAsks, SpaceMessage},
};

pub(super) fn cancel_tag(key: &str) -> String {
    secret_hash(key)
}

impl Wait {
    pub(super) fn in_phase(&self, phase: WaitPhase) -> Self {
        Self { call_id: self.call_id.clone(), caller: self.caller.clone(), phase }
    }

    /// All that it waits for, if this ask is among them.
    fn awaiting(&self, ask_id: &str) -> Option<&AwaitedAsks> {
        let WaitPhase::Waiting(awaited) = &self.phase else { return None };
        awaited.includes(ask_id).then_some(awaited)
    }
}

pub fn has_call_attached(tx: &Transaction, ask: &AskRecord) -> bool {
    sockets::waits(tx, &ask.head.id).any(|(_, wait)| wait.awaiting(&ask.head.id).is_some())
        || !link::waiting_on(tx, ask).is_empty()
}

pub fn is_waited_on(tx: &Transaction, ask: &AskRecord) -> bool {
    !ask.is_closed() && (ask.polled_until.is_some() || has_call_attached(tx, ask))
}

pub fn summary_of(tx: &Transaction, mut ask: AskRecord) -> Summary {
    ask.head.waiting = is_waited_on(tx, &ask);
    ask.summary()
}

/// The ids of every ask that an agent is waiting on.
pub fn all_waited_on(tx: &Transaction) -> Result<BTreeSet<String>> {
    let mut ids = BTreeSet::from_iter(tx.db.jobs().subjects(JobKind::EndTaskPolling)?);
    for (_, wait) in sockets::waits(tx, ALL_WAITS) {
        if let WaitPhase::Waiting(awaited) = wait.phase {
            ids.extend(awaited.asks.into_iter().map(|(id, _)| id));
        }
    }
    ids.extend(link::all_awaited_ids(tx));
    Ok(ids)
}

/// The inboxes are told if, after the commit, the ask is no longer waited on as it `was`.
pub fn note_possible_flip(tx: &mut Transaction, ask: &AskRecord, was: bool) {
    let (id, record) = (ask.head.id.clone(), Some(ask.clone()));
    tx.inbox_updates.push(InboxUpdate::Waiting { id, was, record });
}

/// Hands a new result to every call that waits for it. True if there was one.
pub fn serve(
    tx: &mut Transaction,
    ask: &mut AskRecord,
    result: AskResult,
    report: &Report,
) -> Result<bool> {
    let mut served = link::serve(tx, ask, result, report)?;
    for (socket, wait) in sockets::waits(tx, &ask.head.id) {
        let Some(awaited) = wait.awaiting(&ask.head.id) else { continue };
        // Two of its asks may expire in one transaction, and it takes only one result.
        if awaited.asks.len() > 1 && !tx.served_calls.insert(wait.call_id.clone()) {
            continue;
        }
        ask.wait_stamp = tx.now;
        if wait.caller.has_expired(tx.now) {
            let why = "The credential expired during the wait. Call wait_for_reply with a new one.";
            end(
                tx,
                &socket,
                &wait,
                &SpaceMessage::Refused(Error::Unauthorized(why.into()).into()),
            )?;
            continue;
        }
        note_detached(tx, awaited.ids().filter(|id| *id != ask.head.id));
        let report = results::addressed(tx, &wait.caller, ask, awaited, report.clone())?;
        hand_over(tx, &socket, &wait, report, result)?;
        served = true;
    }
    Ok(served)
}

pub(super) fn hand_over(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    wait: &Wait,
    report: Report,
    result: AskResult,
) -> Result<()> {
    let holding = wait.in_phase(WaitPhase::Holding { ask_id: report.ask_id.clone(), result });
    let can_confirm = !report.delivery_unrecorded && report.owner.is_none();
    let settled = SpaceMessage::Settled { space: tx.state.name.clone(), report: Box::new(report) };
    sockets::tell(tx, socket, &settled, can_confirm.then_some(holding))
}

/// Ends a wait from our side. Its ask stays as it is, and a result that it held is undelivered.
pub fn end(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    wait: &Wait,
    last_message: &SpaceMessage,
) -> Result<()> {
    if let WaitPhase::Waiting(awaited) = &wait.phase {
        detach(tx, awaited)?;
    }
    sockets::tell(tx, socket, last_message, None)
}

pub fn cancel(tx: &mut Transaction, caller: &Caller, key: String) -> Result<()> {
    sockets::waits(tx, &cancel_tag(&key))
        .filter(|(_, wait)| wait.caller.actor.id == caller.actor.id)
        .try_for_each(|(socket, wait)| end(tx, &socket, &wait, &SpaceMessage::Cancelled))
}

/// A call has stopped waiting for these asks.
pub fn detach(tx: &mut Transaction, awaited: &AwaitedAsks) -> Result<()> {
    note_detached(tx, awaited.ids());
    refresh_wait_stamps(tx, awaited)
}

pub(super) fn refresh_wait_stamps(tx: &Transaction, awaited: &AwaitedAsks) -> Result<()> {
    for id in awaited.ids() {
        if let Some(mut ask) = tx.db.asks().by_id(id)? {
            delivery::refresh_wait_stamp(tx, &mut ask)?;
        }
    }
    Ok(())
}

pub fn note_detached<'i>(tx: &mut Transaction, ids: impl Iterator<Item = &'i str>) {
    let update = |id: &str| InboxUpdate::Waiting { id: id.into(), was: true, record: None };
    tx.inbox_updates.extend(ids.map(update));
}
