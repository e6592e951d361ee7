//! How each person wants to be told.

use loopback_protocol::NotifyPreferences;

use super::{Database, values::params};
use crate::{Result, to_json};

pub struct PreferenceStore<'a>(pub(super) &'a Database<'a>);

impl PreferenceStore<'_> {
    /// Unreadable ones may have hidden an ask's text, so in their place it is hidden.
    pub fn of(&self, actor_id: &str) -> Result<NotifyPreferences> {
        let rows = self.0.rows("SELECT json FROM notify_preferences WHERE actor_id = ?", params![actor_id])?;
        let fallback = NotifyPreferences { hide_text: !rows.is_empty(), ..Default::default() };
        Ok(self.0.readable(rows, |row| row.json("json")).pop().unwrap_or(fallback))
    }

    pub fn save(&self, actor_id: &str, preferences: &NotifyPreferences) -> Result<()> {
        self.0.write(
            "INSERT OR REPLACE INTO notify_preferences (actor_id, json) VALUES (?, ?)",
            params![actor_id, &to_json(preferences)?],
        )
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM notify_preferences", &[])
    }
}
