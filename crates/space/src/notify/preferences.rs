//! How each person wants to be told.

use loopback_notify::check_quiet_hours;
use loopback_protocol::NotifyPreferences;

use crate::{Caller, Result, from_json, params, to_json, tx::Tx};

impl Tx<'_> {
    pub(super) fn preferences(&self, caller: &Caller) -> Result<NotifyPreferences> {
        let row = self.first(
            "SELECT json FROM notify_preferences WHERE actor_id = ?",
            params![&caller.actor.id],
        )?;
        Ok(row.and_then(|mut row| from_json(&row.text()).ok()).unwrap_or_default())
    }

    pub fn set_preferences(
        &mut self,
        caller: &Caller,
        mut chosen: NotifyPreferences,
    ) -> Result<NotifyPreferences> {
        let check = |hours| check_quiet_hours(hours, self.settings.notify.zone_offset, self.now);
        chosen.quiet_hours = chosen.quiet_hours.map(check).transpose()?;
        self.execute(
            "INSERT OR REPLACE INTO notify_preferences VALUES (?, ?)",
            params![&caller.actor.id, &to_json(&chosen)?],
        )?;
        // What was held for the old quiet hours is judged again.
        self.execute(
            "UPDATE outbox SET due_at = ?1 WHERE due_at > ?1 AND kind = 'alert' AND claim IS NULL
               AND channel IN (SELECT number FROM channels WHERE actor_id = ?2)",
            params![self.now, &caller.actor.id],
        )?;
        self.dues_changed = true;
        Ok(chosen)
    }
}
