//! The one row that describes the space.

use loopback_protocol::Problem;

use super::{Database, asks::Tally, values::params};
use crate::Result;

pub struct SpaceStore<'a>(pub(super) &'a Database<'a>);

pub struct SpaceRow {
    /// Absent until a gate has sent the first caller.
    pub name: Option<String>,
    pub epoch: String,
    /// As of the last deletion. Otherwise the ask that changed last holds it.
    pub tally: Tally,
    pub indexed: i64,
}

impl SpaceStore<'_> {
    pub fn read(&self) -> Result<SpaceRow> {
        let row = self.0.row("SELECT name, epoch, counter, open_count, indexed FROM space", &[])?;
        let row = row.ok_or_else(|| Problem::defect("the space's own row is missing"))?;
        Ok(SpaceRow {
            name: row.get("name")?,
            epoch: row.get("epoch")?,
            tally: Tally { counter: row.get("counter")?, open_count: row.get("open_count")? },
            indexed: row.get("indexed")?,
        })
    }

    pub fn file_bytes(&self) -> Result<u64> {
        Ok(self.0.value("SELECT file_bytes FROM space", &[])?.unwrap_or(0))
    }

    pub fn set_name(&self, name: &str) -> Result<()> {
        self.0.write("UPDATE space SET name = ?", params![name])
    }

    pub fn set_epoch(&self, epoch: &str, tally: Tally) -> Result<()> {
        self.0.write(
            "UPDATE space SET epoch = ?, counter = ?, open_count = ?",
            params![epoch, tally.counter, tally.open_count],
        )
    }

    pub fn set_indexed(&self, counter: i64) -> Result<()> {
        self.0.write("UPDATE space SET indexed = ?", params![counter])
    }
}
