//! Waking a space: its migrations, and the few facts that it keeps in memory.

use std::rc::Rc;

use loopback_protocol::{Problem, Timestamp};

use crate::{Platform, Result, params, tx::Tx};

/// In order. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../../migrations/0001_asks.sql"),
    include_str!("../../../../migrations/0002_notifications.sql"),
];

#[derive(Clone, Debug)]
pub struct Meta {
    pub name: String,
    pub epoch: String,
    /// Orders every change to an ask. The clock cannot, since it stands still or jumps.
    pub counter: i64,
    pub open_count: i64,
    pub last_closed_at: Timestamp,
    /// The counter up to which the search index is complete.
    pub indexed: i64,
    /// By ask id, the words of changes that the index has yet to take in, so that it need not read
    /// those asks again.
    pub unindexed: Vec<Rc<(String, String)>>,
    /// Without any, a change to an ask skips the outbox.
    pub has_channels: bool,
    /// What the alarm is set to.
    pub alarm: Option<Timestamp>,
}

pub fn wake(platform: &dyn Platform) -> Result<Meta> {
    platform.transaction(&mut || migrate(platform))?;
    let rows = platform.query(
        "SELECT name, epoch, indexed, (SELECT max(closed_at) FROM asks), counter, space.open_count,
                changed, latest.open_count, EXISTS (SELECT 1 FROM channels)
         FROM space
         LEFT JOIN (SELECT changed, open_count FROM asks ORDER BY changed DESC LIMIT 1) AS latest",
        &[],
    )?;
    let mut row = rows.into_iter().next().ok_or_else(|| Problem::defect("no space row"))?;
    let (name, epoch, indexed, last_closed_at) =
        (row.text(), row.text(), row.integer(), row.time());
    let (counter, open_count) = (row.integer(), row.integer()).max((row.integer(), row.integer()));
    Ok(Meta {
        name,
        epoch,
        counter,
        open_count,
        last_closed_at,
        indexed,
        unindexed: Vec::new(),
        has_channels: row.flag(),
        alarm: None,
    })
}

/// The version is kept in a table because the runtime refuses `PRAGMA user_version`.
fn migrate(platform: &dyn Platform) -> Result<()> {
    platform.script("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")?;
    let applied = platform.query("SELECT number FROM migrations", &[])?.len();
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(applied) {
        platform.script(migration)?;
        platform.query("INSERT INTO migrations VALUES (?)", params![index + 1])?;
    }
    if applied == 0 {
        platform.query("INSERT INTO space (epoch) VALUES (?)", params![&new_epoch(platform)?])?;
    }
    Ok(())
}

fn new_epoch(platform: &dyn Platform) -> Result<String> {
    Ok(hex::encode(platform.random()?.first_chunk::<6>().copied().unwrap_or_default()))
}

impl Tx<'_> {
    /// The space learns its name from the first caller that a gate sends it.
    pub fn learn_name(&mut self, name: String) -> Result<()> {
        if self.meta.name != name {
            self.execute("UPDATE space SET name = ?", params![&name])?;
            self.meta.name = name;
        }
        Ok(())
    }

    /// Voids every cursor, for a change that a replay cannot express.
    pub fn begin_epoch(&mut self) -> Result<()> {
        self.meta.epoch = new_epoch(self.platform)?;
        self.execute(
            "UPDATE space SET epoch = ?, counter = ?, open_count = ?",
            params![&self.meta.epoch, self.meta.counter, self.meta.open_count],
        )?;
        self.meta.unindexed.clear();
        self.restart_feeds();
        Ok(())
    }

    /// Later than every close before it, so that history can page by this alone.
    pub fn next_closed_at(&mut self) -> Timestamp {
        self.meta.last_closed_at = self.now.max(self.meta.last_closed_at.plus(1));
        self.meta.last_closed_at
    }
}
