//! The agents that a space knows, as people see and manage them.

pub mod away;
pub mod changes;
pub mod messages;
pub mod presence;
pub mod reports;
mod spell;

use loopback_domain::{AgentRecord, Error};
use loopback_protocol::{
    ADMIN, Agent, AgentList, AgentTimeline, FrameV2,
    limits::{GONE_AGENT_WITH_MESSAGES_KEPT_MS, TIMELINE_ITEMS},
};

pub use spell::Spell;

use crate::{
    Caller, Result, agent::waiters, bridge::link, inbox::broadcast::InboxUpdate,
    store::jobs::JobKind, transaction::Transaction, uploads,
};

pub fn list(tx: &mut Transaction, _: &Caller) -> Result<AgentList> {
    presence::check_after_restart(tx)?;
    Ok(AgentList {
        items: tx
            .db
            .agents()
            .listed()?
            .into_iter()
            .map(|record| as_of_now(tx, record.agent))
            .collect(),
    })
}

pub fn timeline(tx: &Transaction, _: &Caller, id: String) -> Result<AgentTimeline> {
    let agent = as_of_now(tx, find(tx, &id)?.agent);
    let summary = |ask| waiters::summary_of(tx, ask);
    let asks =
        tx.db.asks().latest_of_agent(&id, TIMELINE_ITEMS)?.into_iter().rev().map(summary).collect();
    let notes = tx.db.notes().latest_of_agent(&id, TIMELINE_ITEMS)?.into_iter().rev().collect();
    Ok(AgentTimeline {
        agent,
        asks,
        messages: tx.db.messages().latest(&id, TIMELINE_ITEMS)?,
        notes,
    })
}

pub fn rename(tx: &mut Transaction, caller: &Caller, id: String, name: String) -> Result<Agent> {
    let mut record = find_own(tx, caller, &id)?;
    record.agent.name = reports::label(&name);
    if record.agent.name.is_empty() {
        return Err(loopback_protocol::Problem::invalid("name", "is blank"));
    }
    tx.db.agents().set_name(&id, &record.agent.name)?;
    save_and_announce(tx, &record)?;
    Ok(as_of_now(tx, record.agent))
}

pub fn remove(tx: &mut Transaction, caller: &Caller, id: String) -> Result<()> {
    let record = find_own(tx, caller, &id)?;
    if record.is_gone() { forget(tx, record) } else { Err(Error::AgentRunning.into()) }
}

/// The job.
pub fn age_out(tx: &mut Transaction, id: &str) -> Result<()> {
    let Some(record) = tx.db.agents().by_id(id)?.filter(AgentRecord::is_gone) else {
        return Ok(());
    };
    let kept_until = record.agent.state_since.plus(GONE_AGENT_WITH_MESSAGES_KEPT_MS);
    if record.agent.undelivered_messages > 0 && tx.now < kept_until {
        return tx.db.jobs().schedule(JobKind::AgeOutAgent, id, kept_until);
    }
    forget(tx, record)
}

pub fn erase(tx: &Transaction) -> Result<()> {
    tx.db.agents().delete_all()?;
    tx.db.removed_agents().delete_all()?;
    tx.db.messages().delete_all()?;
    tx.db.message_uploads().delete_all()?;
    tx.db.away().delete_all()
}

/// Takes it off the roster, with its messages.
fn forget(tx: &mut Transaction, mut record: AgentRecord) -> Result<()> {
    let id = record.agent.id.clone();
    tx.db.messages().delete_of_agent(&id)?;
    for upload_id in tx.db.message_uploads().delete(&id)? {
        uploads::discard_unless_shown(tx, &upload_id)?;
    }
    if std::mem::take(&mut record.is_listed) {
        tx.db.removed_agents().add(&id, tx.state.tally.counter)?;
        changes::note(tx, &id);
        tx.inbox_updates.push(InboxUpdate::Roster(FrameV2::AgentRemoved { id: id.clone() }));
    }
    if !tx.db.asks().has_unfinished_of_agent(&id)? {
        tx.db.jobs().cancel(JobKind::AgeOutAgent, &id)?;
        return tx.db.agents().delete(&id);
    }
    (record.agent.undelivered_messages, record.agent.last_words) = (0, None);
    save(tx, &record)?;
    tx.db.jobs().schedule(JobKind::AgeOutAgent, &id, tx.now.plus(GONE_AGENT_WITH_MESSAGES_KEPT_MS))
}

fn find(tx: &Transaction, id: &str) -> Result<AgentRecord> {
    let found = tx.db.agents().by_id(id)?.filter(|record| record.is_listed);
    Ok(found.ok_or_else(|| Error::AgentNotFound(id.into()))?)
}

/// Only its own person, or an admin, may steer an agent.
fn find_own(tx: &Transaction, caller: &Caller, id: &str) -> Result<AgentRecord> {
    let record = find(tx, id)?;
    match caller.confined_to(ADMIN) {
        Some(actor_id) if actor_id != record.agent.person.id => Err(Error::Forbidden(ADMIN).into()),
        _ => Ok(record),
    }
}

/// The calling agent, if the caller is one that has registered.
pub fn calling_agent(tx: &Transaction, caller: &Caller) -> Result<Option<AgentRecord>> {
    let Some(id) = &caller.agent_id else { return Ok(None) };
    Ok(tx.db.agents().by_id(id)?.filter(|record| record.agent.person.id == caller.actor.id))
}

fn save(tx: &Transaction, record: &AgentRecord) -> Result<()> {
    tx.db.agents().save(record, tx.state.tally.counter)
}

fn save_and_announce(tx: &mut Transaction, record: &AgentRecord) -> Result<()> {
    save(tx, record)?;
    announce(tx, record);
    Ok(())
}

pub fn announce(tx: &mut Transaction, record: &AgentRecord) {
    if record.is_listed {
        let id = &record.agent.id;
        changes::note(tx, id);
        tx.inbox_updates.retain(
            |update| !matches!(update, InboxUpdate::AgentChanged(agent) if agent.id == *id),
        );
        tx.inbox_updates.push(InboxUpdate::AgentChanged(Box::new(record.agent.clone())));
    }
}

/// With what only its socket knows: its pings, and whether it waits.
pub fn as_of_now(tx: &Transaction, mut agent: Agent) -> Agent {
    if let Some((heard_at, spell)) = link::latest_word(tx, &agent.id) {
        agent.last_seen_at = agent.last_seen_at.max(heard_at);
        spell.iter().for_each(|spell| spell.apply_to(&mut agent));
    }
    agent
}
