//! Telling that an agent has gone when it has not said so.

use loopback_domain::AgentRecord;
use loopback_protocol::{
    AgentState, Timestamp,
    limits::{BRIDGE_SILENCE_MS, GONE_AGENT_KEPT_MS, SECOND_MS},
};

use super::{Spell, reports::Contact, save, save_and_announce};
use crate::{
    Result,
    bridge::link,
    notify::stops,
    state::ping_watch_after,
    store::jobs::{JobKind, WHOLE_SPACE},
    transaction::Transaction,
};

/// A bridge that lives reconnects at once when its socket closes...
const CLOSE_GRACE_MS: i64 = 5 * SECOND_MS;
/// ...and after a restart of the server, within its longest pause.
pub const RECONNECT_GRACE_MS: i64 = 15 * SECOND_MS;
const CHANGES_AT_ONCE_MAX: usize = 100;

pub(super) fn note_contact(
    tx: &mut Transaction,
    record: &mut AgentRecord,
    contact: Contact,
) -> Result<()> {
    let has_socket =
        contact == Contact::Socket || link::last_heard_at(tx, &record.agent.id).is_some();
    let lasts = |until: &Timestamp| until.since(tx.now) > BRIDGE_SILENCE_MS / 2;
    record.present_until = match record.present_until.filter(lasts) {
        _ if has_socket => None,
        until => until.or(Some(tx.now.plus(BRIDGE_SILENCE_MS))),
    };
    match record.present_until {
        Some(until) => check_by(tx, until),
        None => keep_watch(tx),
    }
}

pub fn note_closed_socket(
    tx: &mut Transaction,
    agent_id: &str,
    spell: Option<Spell>,
) -> Result<()> {
    let Some(mut record) = tx.db.agents().by_id(agent_id)? else { return Ok(()) };
    if record.is_gone() || link::last_heard_at(tx, agent_id).is_some() {
        return Ok(());
    }
    spell.iter().for_each(|spell| spell.apply_to(&mut record.agent));
    let until = tx.now.plus(CLOSE_GRACE_MS);
    (record.present_until, record.agent.last_seen_at) = (Some(until), tx.now);
    save(tx, &record)?;
    check_by(tx, until)
}

/// The job that recurs while any agent has a socket.
pub fn watch_pings(tx: &mut Transaction) -> Result<()> {
    tx.state.next_ping_watch = ping_watch_after(tx.now);
    if check(tx)? { Ok(()) } else { tx.db.jobs().cancel(JobKind::WatchPings, WHOLE_SPACE) }
}

/// The job for those that have none.
pub fn check_all(tx: &mut Transaction, _: &str) -> Result<()> {
    if check(tx)? { keep_watch(tx) } else { Ok(()) }
}

/// A restart cuts every socket and reports none, so whoever reads the roster may be the first to notice.
pub(super) fn check_after_restart(tx: &mut Transaction) -> Result<()> {
    if tx.db.does_housekeeping() { check_all(tx, "") } else { Ok(()) }
}

/// Says whether any agent is still heard on a socket.
fn check(tx: &mut Transaction) -> Result<bool> {
    let (mut next, mut changes, mut is_any_heard) = (None::<Timestamp>, 0, false);
    for (id, present_until) in tx.db.agents().presences()? {
        let heard_at = link::last_heard_at(tx, &id);
        let gone_at = heard_at.map(|at| at.plus(BRIDGE_SILENCE_MS)).max(present_until);
        let due_at = match gone_at {
            Some(at) if at > tx.now && heard_at.is_some() => {
                is_any_heard = true;
                None
            }
            Some(at) if at > tx.now => Some(at),
            _ if changes == CHANGES_AT_ONCE_MAX => Some(tx.now),
            _ => {
                changes += 1;
                give_up_on(tx, &id, heard_at, gone_at.is_some())?
            }
        };
        next = next.into_iter().chain(due_at).min();
    }
    next.map_or(Ok(()), |at| check_by(tx, at))?;
    Ok(is_any_heard)
}

/// Gives the time until which it may still reconnect, if it has yet to have that chance.
fn give_up_on(
    tx: &mut Transaction,
    id: &str,
    heard_at: Option<Timestamp>,
    has_had_time: bool,
) -> Result<Option<Timestamp>> {
    let Some(mut record) = tx.db.agents().by_id(id)? else { return Ok(None) };
    if !has_had_time {
        record.present_until = Some(tx.now.plus(RECONNECT_GRACE_MS));
        return save(tx, &record).map(|()| record.present_until);
    }
    record.agent.last_seen_at = heard_at.unwrap_or_default().max(record.agent.last_seen_at);
    let was_at_work = record.agent.state != AgentState::Idle;
    link::close(tx, id, "No ping has come");
    mark_gone(tx, &mut record)?;
    if was_at_work {
        stops::announce(tx, &record.agent)?;
    }
    Ok(None)
}

pub fn mark_gone(tx: &mut Transaction, record: &mut AgentRecord) -> Result<()> {
    if !record.is_gone() {
        (record.agent.state, record.agent.state_since) = (AgentState::Gone, tx.now);
    }
    record.present_until = None;
    save_and_announce(tx, record)?;
    tx.db.jobs().schedule(JobKind::AgeOutAgent, &record.agent.id, tx.now.plus(GONE_AGENT_KEPT_MS))
}

fn keep_watch(tx: &mut Transaction) -> Result<()> {
    if tx.state.due_at(JobKind::WatchPings).is_some() {
        return Ok(());
    }
    tx.state.next_ping_watch = ping_watch_after(tx.now);
    tx.db.jobs().schedule_by(JobKind::WatchPings, WHOLE_SPACE, tx.now)
}

fn check_by(tx: &Transaction, at: Timestamp) -> Result<()> {
    // The state's due times are as of before this transaction, whose job may have just been taken.
    let is_in_hand =
        tx.state.due_at(JobKind::CheckAgents).is_some_and(|due| tx.now < due && due <= at);
    if is_in_hand {
        Ok(())
    } else {
        tx.db.jobs().schedule_by(JobKind::CheckAgents, WHOLE_SPACE, at)
    }
}
