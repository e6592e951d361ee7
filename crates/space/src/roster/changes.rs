//! What has happened to the roster since a cursor.
//!
//! A change is stamped with the counter of changes to asks, which it does not advance: in its agent's row, on its
//! socket, or among the removals. So those with the cursor's own stamp may be unseen, and are sent again.

use std::collections::BTreeMap;

use loopback_protocol::Agent;

use super::{as_of_now, presence};
use crate::{Result, bridge::link, store::removed_agents::REMOVALS_KEPT, transaction::Transaction};

/// Read once while the space is awake, and then kept up. A stamp may be too late, which only sends an agent again, so
/// nothing here is rolled back.
#[derive(Debug)]
pub struct RosterStamps {
    by_agent: BTreeMap<String, i64>,
    /// Removals up to this one may have been forgotten.
    forgotten_until: Option<i64>,
}

#[derive(Default)]
pub struct RosterChanges {
    pub changed: Vec<Agent>,
    pub removed: Vec<String>,
}

pub fn note(tx: &Transaction, agent_id: &str) {
    if let Some(stamps) = tx.state.roster_stamps.borrow_mut().as_mut() {
        stamps.by_agent.insert(agent_id.into(), tx.state.tally.counter);
    }
}

/// `None` if they are no longer all known.
pub fn since(tx: &mut Transaction, counter: i64) -> Result<Option<RosterChanges>> {
    if tx.state.roster_stamps.borrow().is_none() {
        presence::check_after_restart(tx)?;
        tx.state.roster_stamps.replace(Some(read_stamps(tx)?));
    }
    let stamps = tx.state.roster_stamps.borrow();
    let Some(stamps) = stamps.as_ref().filter(|stamps| stamps.forgotten_until < Some(counter))
    else {
        return Ok(None);
    };
    let mut changes = RosterChanges::default();
    for (id, _) in stamps.by_agent.iter().filter(|(_, stamp)| **stamp >= counter) {
        match tx.db.agents().by_id(id)?.filter(|record| record.is_listed) {
            Some(record) => changes.changed.push(as_of_now(tx, record.agent)),
            None => changes.removed.push(id.clone()),
        }
    }
    Ok(Some(changes))
}

fn read_stamps(tx: &Transaction) -> Result<RosterStamps> {
    let removals = tx.db.removed_agents().all()?;
    let earliest = removals.first().filter(|_| removals.len() == REMOVALS_KEPT);
    let forgotten_until = earliest.map(|(_, stamp)| *stamp);
    let on_sockets: BTreeMap<_, _> =
        link::all(tx).filter_map(|(_, link)| link.caller.agent_id.zip(link.changed)).collect();
    let mut by_agent = BTreeMap::from_iter(removals);
    for (id, in_row, is_gone) in tx.db.agents().stamps()? {
        let stamp = match on_sockets.get(&id) {
            Some(on_socket) => in_row.max(*on_socket),
            None if is_gone => in_row,
            // What only its socket knew has been lost with that.
            None => tx.state.tally.counter,
        };
        by_agent.insert(id, stamp);
    }
    Ok(RosterStamps { by_agent, forgotten_until })
}
