//! Bringing a space's tables up to date when it wakes.

use loopback_protocol::{Code, Problem};

use super::{Database, values::columns};
use crate::{Result, random::new_epoch};

/// In order. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../../migrations/0001_asks.sql"),
    include_str!("../../../../migrations/0002_notifications.sql"),
    include_str!("../../../../migrations/0003_jobs.sql"),
    include_str!("../../../../migrations/0004_agents.sql"),
    include_str!("../../../../migrations/0005_blobs.sql"),
    include_str!("../../../../migrations/0006_decisions.sql"),
    include_str!("../../../../migrations/0007_replies.sql"),
    include_str!("../../../../migrations/0008_oauth.sql"),
    include_str!("../../../../migrations/0009_people.sql"),
    include_str!("../../../../migrations/0010_fewer_writes.sql"),
    include_str!("../../../../migrations/0011_roster_changes.sql"),
];

/// What they add up to. A new space starts from this, since each `ALTER TABLE` has SQLite read all of it again.
const SCHEMA: &str = include_str!("schema.sql");

/// The version is kept in a table because the runtime refuses `PRAGMA user_version`.
pub fn migrate(db: &Database) -> Result<()> {
    db.platform.script("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")?;
    let applied = db.values::<i64>("SELECT number FROM migrations", &[])?.len();
    if applied > MIGRATIONS.len() {
        let message =
            "A later release of Loopback has changed this space's data. Upgrade the server.";
        return Err(Problem::new(Code::NotConfigured, message));
    }
    if applied == 0 {
        db.writing()?.platform.script(SCHEMA)?;
        db.insert("space", columns! { epoch: &new_epoch(db.platform)? })?;
    } else {
        for migration in MIGRATIONS.iter().skip(applied) {
            db.writing()?.platform.script(migration)?;
        }
    }
    for number in applied + 1..=MIGRATIONS.len() {
        db.insert("migrations", columns! { number: number })?;
    }
    Ok(())
}
