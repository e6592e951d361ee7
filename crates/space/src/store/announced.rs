//! The unanswered asks that each channel has announced. Those of one summary share a tag and a time.

use loopback_protocol::Timestamp;

use super::{Database, values::params};
use crate::{Result, to_json};

pub struct AnnouncedStore<'a>(pub(super) &'a Database<'a>);

impl AnnouncedStore<'_> {
    pub fn insert(&self, channel: i64, asks: &[i64], tag: &str, at: Timestamp) -> Result<()> {
        self.0.write(
            "INSERT OR REPLACE INTO announced (channel, ask, tag, at) SELECT ?, value, ?, ? FROM json_each(?)",
            params![channel, tag, at, &to_json(&asks)?],
        )
    }

    pub fn latest(&self, channel: i64) -> Result<Option<Timestamp>> {
        self.0.value("SELECT max(at) FROM announced WHERE channel = ?", params![channel])
    }

    /// Gives the tag of the ask's notification, if that now has nothing left to announce.
    pub fn delete_one(&self, channel: i64, ask: i64) -> Result<Option<String>> {
        let deleted = self.0.writing()?.rows(
            "DELETE FROM announced WHERE channel = ? AND ask = ? RETURNING tag, at",
            params![channel, ask],
        )?;
        let read = self.0.readable(deleted, |row| Ok((row.get::<String>("tag")?, row.get::<Timestamp>("at")?)));
        let Some((tag, at)) = read.into_iter().next() else { return Ok(None) };
        let others = "SELECT 1 FROM announced WHERE channel = ? AND at = ? AND tag = ? LIMIT 1";
        Ok((!self.0.exists(others, params![channel, at, &tag])?).then_some(tag))
    }

    pub fn delete(&self, channel: i64) -> Result<()> {
        self.0.write("DELETE FROM announced WHERE channel = ?", params![channel])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM announced", &[])
    }
}
