//! Noticing that a database is lost while the server runs.
//!
//! A request may come between the loss and the next look, and have workerd make a new database. That shows as a file
//! that is one page long again, since workerd never shortens one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::database::Damage;
use super::inventory::Inventory;
use super::{check_none_is_lost, fail_if_damaged, move_to_damaged_folder};
use crate::home::Home;
use crate::terminal;

/// With more spaces than this, it looks less often than once a second.
const SPACES_PER_SECOND: usize = 1000;

pub struct StoreWatch<'a> {
    home: &'a Home,
    /// The databases that have been seen longer than one page.
    grown: BTreeSet<PathBuf>,
    /// Those of them that no longer are.
    replaced: Vec<PathBuf>,
}

impl<'a> StoreWatch<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, grown: BTreeSet::new(), replaced: Vec::new() }
    }

    pub fn pause(&self) -> Duration {
        Duration::from_secs(1 + (self.grown.len() / SPACES_PER_SECOND) as u64)
    }

    /// Records new spaces, and fails if one is lost. workerd must then be killed, so that it writes nothing more.
    pub fn look(&mut self) -> Result<()> {
        // Neither an unreadable record nor a full disk is a loss, and the next look tries again.
        let Ok(mut inventory) = Inventory::read(self.home) else { return Ok(()) };
        let _ = inventory.record_new_spaces();
        for database in inventory.recorded() {
            if database.has_grown() {
                self.grown.insert(database.path);
            } else if self.grown.contains(&database.path) && database.is_new() {
                self.replaced.push(database.path);
            }
        }
        check_none_is_lost(self.home)?;
        fail_if_damaged(
            self.home,
            self.replaced.iter().map(|path| (path.clone(), Damage::Deleted)).collect(),
        )
    }

    /// Once workerd has gone: takes away what it made in place of a lost database, or the next start would serve that.
    pub fn remove_replacements(self) -> Result<()> {
        if !self.replaced.is_empty() {
            let folder = move_to_damaged_folder(self.home, &self.replaced)?;
            terminal::note(format_args!(
                "a new database had taken a lost one's place; it is now in {}",
                folder.display()
            ));
        }
        Ok(())
    }
}
