//! Who is away.

use loopback_protocol::{Away, Timestamp};

use super::{Database, values::params};
use crate::Result;

pub struct AwayStore<'a>(pub(super) &'a Database<'a>);

impl AwayStore<'_> {
    pub fn of(&self, actor_id: &str, now: Timestamp) -> Result<Option<Away>> {
        let rows = self.0.rows("SELECT until, note FROM away WHERE actor_id = ? AND until > ?", params![actor_id, now])?;
        Ok(self.0.readable(rows, |row| Ok(Away { until: row.get("until")?, note: row.get("note")? })).pop())
    }

    pub fn save(&self, actor_id: &str, away: &Away) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO away (actor_id, until, note) VALUES (?, ?, ?)";
        self.0.write(sql, params![actor_id, away.until, &away.note])
    }

    pub fn delete(&self, actor_id: &str) -> Result<()> {
        self.0.write("DELETE FROM away WHERE actor_id = ?", params![actor_id])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM away", &[])
    }
}
