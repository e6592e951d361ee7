//! The FTS5 index. An ask's row has the ask's number.

use super::{Database, values::params};
use crate::Result;

pub struct SearchStore<'a>(pub(super) &'a Database<'a>);

impl SearchStore<'_> {
    pub fn replace(&self, ask: i64, words: &str) -> Result<()> {
        self.0.write(
            "INSERT OR REPLACE INTO search (rowid, words) VALUES (CAST(? AS INTEGER), ?)",
            params![ask, words],
        )
    }

    pub fn delete(&self, ask: i64) -> Result<()> {
        self.0.write("DELETE FROM search WHERE rowid = CAST(? AS INTEGER)", params![ask])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("INSERT INTO search (search) VALUES ('delete-all')", &[])
    }
}
