//! Telling that an agent has gone when it has not said so.

use loopback_domain::AgentRecord;
use loopback_protocol::{
    AgentState, Timestamp,
    limits::{BRIDGE_SILENCE_MS, GONE_AGENT_KEPT_MS, MINUTE_MS, SECOND_MS},
};

use super::{reports::Contact, save_and_announce};
use crate::{
    Result,
    bridge::link,
    notify::stops,
    store::jobs::{JobKind, WHOLE_SPACE},
    transaction::Transaction,
};

/// A bridge that lives reconnects at once when its socket closes...
const CLOSE_GRACE_MS: i64 = 5 * SECOND_MS;
/// ...and after a restart of the server, within its longest pause.
pub const RECONNECT_GRACE_MS: i64 = 15 * SECOND_MS;
/// Pings do not wake the space, so it looks at them this often while any agent is connected.
const CHECK_INTERVAL_MS: i64 = 2 * MINUTE_MS;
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
    check_by(tx, record.present_until.unwrap_or(tx.now.plus(CHECK_INTERVAL_MS)))
}

pub fn note_closed_socket(tx: &mut Transaction, agent_id: &str) -> Result<()> {
    let Some(mut record) = tx.db.agents().by_id(agent_id)? else { return Ok(()) };
    if record.is_gone() || link::last_heard_at(tx, agent_id).is_some() {
        return Ok(());
    }
    let until = tx.now.plus(CLOSE_GRACE_MS);
    (record.present_until, record.agent.last_seen_at) = (Some(until), tx.now);
    tx.db.agents().save(&record)?;
    check_by(tx, until)
}

/// The job.
pub fn check_all(tx: &mut Transaction, _: &str) -> Result<()> {
    let (mut next, mut changes) = (None::<Timestamp>, 0);
    for (id, present_until) in tx.db.agents().presences()? {
        let heard_at = link::last_heard_at(tx, &id);
        let gone_at = heard_at.map(|at| at.plus(BRIDGE_SILENCE_MS)).max(present_until);
        let due_at = match gone_at {
            Some(at) if at > tx.now && heard_at.is_some() => Some(tx.now.plus(CHECK_INTERVAL_MS)),
            Some(at) if at > tx.now => Some(at),
            _ if changes == CHANGES_AT_ONCE_MAX => Some(tx.now),
            _ => {
                changes += 1;
                give_up_on(tx, &id, heard_at, gone_at.is_some())?
            }
        };
        next = next.into_iter().chain(due_at).min();
    }
    next.map_or(Ok(()), |at| check_by(tx, at))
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
        return tx.db.agents().save(&record).map(|()| record.present_until);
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
