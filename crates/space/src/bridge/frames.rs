//! What arrives on an agent's socket.

use std::{collections::BTreeSet, rc::Rc};

use loopback_protocol::{
    AgentState, BridgeFrame, BridgeSync, Code, Problem, Timestamp, limits::BRIDGE_FRAME_BYTES_MAX,
};

use super::{
    link::{self, BridgeLink},
    socket_call,
    sync::{self, Listener, TakenSync},
};
use crate::{
    Result, Socket, Space,
    access::tokens::AGENT_USE_MS,
    agent::waiters,
    inbox::broadcast,
    roster::{self, Spell, reports::Contact},
    sockets::{self, RECONNECT},
    to_json,
    transaction::Transaction,
};

pub fn handle(
    space: &Space,
    now: Timestamp,
    socket: &Rc<dyn Socket>,
    link: &BridgeLink,
    text: &str,
) {
    let take = |sync| space.operate(now, |tx| take_sync(tx, socket, link, sync));
    // A move that is refused takes its whole transaction with it.
    let without_call = |problem| {
        let mut sync = read(text)?;
        let call_id = sync.call.take().ok_or(problem)?.call_id;
        take(sync)?;
        socket.send(&to_json(&BridgeFrame::Declined { call_id })?);
        Ok(())
    };
    let handled: Result<()> = read(text).and_then(take).or_else(without_call);
    if let Err(mut problem) = handled {
        if problem.code == Code::Defect {
            space.platform.log(
                "bridge.sync_failed",
                &std::mem::replace(&mut problem.message, "Loopback failed.".into()),
            );
        }
        socket.send(&to_json(&BridgeFrame::Refused { call_id: None, problem }).unwrap_or_default());
        sockets::close(socket.as_ref(), RECONNECT, "");
        link::handle_close(space, now, link);
    }
}

fn read(text: &str) -> Result<BridgeSync> {
    let sync = (text.len() <= BRIDGE_FRAME_BYTES_MAX).then(|| serde_json::from_str(text).ok());
    sync.flatten().ok_or_else(|| Problem::invalid("frame", "is not a sync, or is too long"))
}

fn take_sync(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    link: &BridgeLink,
    mut sync: BridgeSync,
) -> Result<()> {
    if link.caller.has_expired(tx.now) {
        return Err(Problem::unauthorized("The credential has expired."));
    }
    note_token_use(tx, link)?;
    let (call, state, takes_messages) = (sync.call.take(), sync.agent.state, sync.takes_messages);
    let TakenSync { record, acknowledged, mut outcomes, mut waits } =
        sync::take(tx, &link.caller, sync, &link.site, Contact::Socket)?;
    let (has_call, waits_before) = (call.is_some(), waits.len());
    if let Some(call) = call {
        outcomes.push(socket_call::make(tx, link, &record, *call, &mut waits)?);
    }
    let has_new_wait = waits.len() > waits_before;
    let is_waiting = has_new_wait || state == AgentState::Waiting;
    let mut next = BridgeLink {
        waits,
        takes_messages: takes_messages || has_new_wait,
        spell: Spell::after(link.spell, &record.agent, is_waiting, tx.now),
        heard_at: tx.now,
        ..link.clone()
    };
    // A spell may have been lost with the socket before this one.
    if next.spell != link.spell || link.changed.is_none() {
        next.changed = Some(tx.state.tally.counter);
        roster::announce(tx, &record);
    }
    note_waits(tx, link, &next)?;
    // Any call's result can carry messages.
    let listener = Listener { takes_messages: takes_messages || has_call, ..next.listener() };
    let frames = sync::news(tx, &record, listener, outcomes, acknowledged)?;
    if state != AgentState::Gone {
        link::attach(tx, socket, next)?;
    }
    link::send(tx, socket, &frames)
}

fn note_waits(tx: &mut Transaction, link: &BridgeLink, next: &BridgeLink) -> Result<()> {
    let (before, after): (BTreeSet<_>, BTreeSet<_>) =
        (link.awaited_ids().collect(), next.awaited_ids().collect());
    waiters::note_detached(tx, before.difference(&after).copied());
    for id in after.difference(&before) {
        if let Some(ask) = broadcast::just_opened(&tx.inbox_updates, id).map(|(ask, _)| ask.clone())
        {
            waiters::note_possible_flip(tx, &ask, false);
            continue;
        }
        let Some(mut ask) = tx.db.asks().by_id(id)? else { continue };
        let was_waited_on = waiters::is_waited_on(tx, &ask);
        if ask.head.agent_id != link.caller.agent_id
            && !std::mem::replace(&mut ask.has_guests, true)
        {
            tx.db.asks().mark_has_guests(ask.number)?;
        }
        waiters::note_possible_flip(tx, &ask, was_waited_on);
    }
    Ok(())
}

fn note_token_use(tx: &Transaction, link: &BridgeLink) -> Result<()> {
    let is_due = tx.now.0 / AGENT_USE_MS != link.heard_at.0 / AGENT_USE_MS;
    let id = link.caller.token_id().filter(|_| is_due && tx.db.does_housekeeping());
    id.map_or(Ok(()), |id| tx.db.tokens().note_use(id, tx.now, AGENT_USE_MS))
}
