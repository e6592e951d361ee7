//! Deleting: one ask, those past their retention, or everything.

use loopback_domain::Error;
use loopback_protocol::Problem;

use crate::{
    Result, params,
    sockets::{NORMAL, WAITS},
    tx::Tx,
    wait::Event,
};

/// The alarm comes straight back for more.
const RETENTION_BATCH: usize = 500;
/// The tables that hold rows of an ask, by its number.
const TABLES_BY_ASK: [&str; 5] = ["prompts", "entries", "tasks", "drafts", "shown_uploads"];

impl Tx<'_> {
    pub fn delete_ask(&mut self, id: &str) -> Result<()> {
        let ask = self.record(id, None)?;
        if !ask.is_closed() {
            return Err(Error::AskOpen.into());
        }
        self.delete(ask.number)?;
        self.begin_epoch()
    }

    pub fn apply_retention(&mut self) -> Result<()> {
        let Some(kept_ms) = self.settings.retention_ms else { return Ok(()) };
        let old = self.query(
            "SELECT number FROM asks WHERE closed_at <= ? AND revision <= 2 ORDER BY closed_at LIMIT ?",
            params![self.now.plus(-kept_ms), RETENTION_BATCH],
        )?;
        if old.is_empty() {
            return Ok(());
        }
        old.into_iter().try_for_each(|mut row| self.delete(row.integer()))?;
        self.begin_epoch()
    }

    /// Leaves the space as new, but for its name and tokens.
    pub fn erase(&mut self, confirm: &str) -> Result<()> {
        if confirm != self.meta.name && confirm.trim() != self.meta.name {
            return Err(Problem::invalid("confirm", "must be the name of this space"));
        }
        self.execute("INSERT OR REPLACE INTO trash SELECT id, ? FROM uploads", params![self.now])?;
        for table in TABLES_BY_ASK.into_iter().chain(["asks", "uploads", "tickets"]) {
            self.execute(&format!("DELETE FROM {table}"), params![])?;
        }
        self.execute("INSERT INTO search (search) VALUES ('delete-all')", params![])?;
        self.erase_channels()?;
        self.meta.open_count = 0;
        self.dues_changed = true;
        self.begin_epoch()?;
        self.end_feeds(NORMAL, "The space was erased", |feed| feed.version == 1);
        let erased = Event::Refused(Problem::defect("the space was erased during the wait"));
        self.waits(WAITS).try_for_each(|(socket, _)| self.tell(&socket, &erased, None))
    }

    fn delete(&mut self, number: i64) -> Result<()> {
        let shown =
            self.query("SELECT upload_id FROM shown_uploads WHERE ask = ?", params![number])?;
        for table in TABLES_BY_ASK {
            self.execute(&format!("DELETE FROM {table} WHERE ask = ?"), params![number])?;
        }
        self.execute("DELETE FROM asks WHERE number = ?", params![number])?;
        self.execute("DELETE FROM search WHERE rowid = CAST(? AS INTEGER)", params![number])?;
        self.dues_changed = true;
        shown.into_iter().try_for_each(|mut row| self.discard_unshown(&row.text()))
    }
}
