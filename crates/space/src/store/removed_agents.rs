//! The latest agents to leave the roster.

use super::{
    Database,
    values::{columns, params},
};
use crate::Result;

pub const REMOVALS_KEPT: usize = 200;

pub struct RemovedAgentStore<'a>(pub(super) &'a Database<'a>);

impl RemovedAgentStore<'_> {
    pub fn add(&self, agent_id: &str, changed: i64) -> Result<()> {
        let number = self.0.insert_numbered("removed_agents", columns! { agent_id: agent_id, changed: changed })?;
        self.0.write("DELETE FROM removed_agents WHERE number <= ? - ?", params![number, REMOVALS_KEPT])
    }

    /// Each one's id and `changed`, the earliest first.
    pub fn all(&self) -> Result<Vec<(String, i64)>> {
        let rows = self.0.rows("SELECT agent_id, changed FROM removed_agents ORDER BY number", &[])?;
        Ok(self.0.readable(rows, |row| Ok((row.get("agent_id")?, row.get("changed")?))))
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM removed_agents", &[])
    }
}
