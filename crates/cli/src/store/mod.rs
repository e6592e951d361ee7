//! The local server's databases, seen from outside as files: whether they are all there, and whole.
//!
//! workerd makes a new database wherever it finds none, or an empty file. Left to itself it would turn a lost inbox into
//! an empty one, so the server is neither started on a damaged store nor kept running on a lost one.

mod database;
pub mod disk;
mod inventory;
mod watch;

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result};
use time::OffsetDateTime;

use crate::files;
use crate::home::Home;
pub use database::CheckDepth;
use database::{Damage, Database};
use inventory::Inventory;
pub use watch::StoreWatch;

/// Each damaged database, with what is wrong with it. Its message gives the way back.
#[derive(Debug)]
pub struct DamagedStore {
    spaces_dir: PathBuf,
    damaged: Vec<(PathBuf, Damage)>,
}

/// Fails with [`DamagedStore`] if any database is damaged. Says how many spaces there are.
pub fn check(home: &Home, depth: CheckDepth) -> Result<usize> {
    let databases = Inventory::read(home)?.databases()?;
    let mut damaged = Vec::new();
    let mut unreadable = None;
    for database in &databases {
        match database.damage(depth) {
            Ok(damage) => damaged.extend(damage.map(|damage| (database.path.clone(), damage))),
            Err(error) => unreadable = unreadable.or(Some(error)),
        }
    }
    fail_if_damaged(home, damaged)?;
    unreadable.map_or(Ok(databases.iter().filter(|database| database.is_space()).count()), Err)
}

/// As `check`, but only for databases that were deleted or emptied. It opens none, so it is cheap.
pub fn check_none_is_lost(home: &Home) -> Result<()> {
    let recorded = Inventory::read(home)?.recorded();
    let lost = recorded.iter().filter_map(|one| one.loss().map(|loss| (one.path.clone(), loss)));
    fail_if_damaged(home, lost.collect())
}

/// Moves every damaged database to a new folder, and returns that if there was any. No server may be running.
pub fn set_aside_damaged(home: &Home) -> Result<Option<PathBuf>> {
    let Err(error) = check(home, CheckDepth::EveryPage) else { return Ok(None) };
    let damaged: Vec<_> =
        error.downcast::<DamagedStore>()?.damaged.into_iter().map(|(path, _)| path).collect();
    let folder = move_to_damaged_folder(home, &damaged)?;
    Inventory::read(home)?.forget(&damaged)?;
    Ok(Some(folder))
}

fn move_to_damaged_folder(home: &Home, databases: &[PathBuf]) -> Result<PathBuf> {
    let parent = home.dir.join("damaged");
    files::create_private_dir(&parent)?;
    let today = format!("{}-", OffsetDateTime::now_utc().date());
    let folder = tempfile::Builder::new().prefix(&today).tempdir_in(parent)?.keep();
    for file in databases.iter().flat_map(|path| Database::files(path)).filter(|file| file.exists())
    {
        let moved = folder.join(file.strip_prefix(home.spaces())?);
        files::create_private_dir(moved.parent().unwrap_or(&folder))?;
        fs::rename(&file, moved).with_context(|| format!("cannot move {}", file.display()))?;
    }
    Ok(folder)
}

fn fail_if_damaged(home: &Home, damaged: Vec<(PathBuf, Damage)>) -> Result<()> {
    if damaged.is_empty() {
        return Ok(());
    }
    Err(DamagedStore { spaces_dir: home.spaces(), damaged }.into())
}

impl fmt::Display for DamagedStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "the store is damaged, and has been left as it is:")?;
        for (path, damage) in &self.damaged {
            writeln!(formatter, "  {} {damage}.", path.display())?;
        }
        write!(
            formatter,
            "With a backup: run `loopback stop`, replace the whole of {} with it, and start again.\n\
             Without one: run `loopback stop`, then `loopback start --set-aside-damaged`, which keeps the damaged \
             files and starts without them. Then `loopback import` any export, and `loopback connect` each agent again.",
            self.spaces_dir.display()
        )
    }
}

impl std::error::Error for DamagedStore {}
