//! Blocks that name something on the disk: reading them, sending what they show, and checking it after an approval.

pub mod approval;
mod upload;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use loopback_disk::{ChangedMeanwhile, Folders, Scope};
use loopback_protocol::Block;

use crate::api::Cancellation;
use crate::home::Home;
use crate::target::Target;
pub use upload::TakesNoFiles;

/// How often everything is read before a file that keeps changing is refused.
const READINGS_MAX: u32 = 4;

/// How to reach the server for one call's files.
pub struct Connection<'a> {
    pub target: &'a Target,
    pub cancellation: &'a Cancellation,
    /// How long a server may stay away. `None` is until the call is cancelled.
    pub patience: Option<Duration>,
}

pub fn person_scope(home: &Home) -> Result<Scope> {
    Ok(Scope::of_person(folders(home, &std::env::current_dir()?)))
}

pub fn agent_scope(home: &Home, workspace: &Path, plans: Option<&Path>) -> Scope {
    // Where TMPDIR is set, as on macOS, agents write to both.
    let temporary = [std::env::temp_dir(), PathBuf::from("/tmp")];
    Scope::of_agent(folders(home, workspace), &temporary, plans)
}

fn folders(home: &Home, workspace: &Path) -> Folders {
    let data = [home.dir.clone()].into_iter().chain(Home::default_dir()).collect();
    Folders { workspace: workspace.to_owned(), home: dirs::home_dir(), data }
}

/// Reads each reference among `blocks`, sends what the server lacks of it, and sets its `snapshot`.
pub fn attach<'b>(
    connection: &Connection,
    scope: &Scope,
    blocks: impl IntoIterator<Item = &'b mut Block>,
) -> Result<()> {
    let mut references = Vec::from_iter(blocks.into_iter().filter(|block| block.is_reference()));
    for _ in 1..READINGS_MAX {
        match read_and_send(connection, scope, &mut references) {
            Err(error) if error.is::<ChangedMeanwhile>() => {}
            outcome => return outcome,
        }
    }
    read_and_send(connection, scope, &mut references)
}

fn read_and_send(
    connection: &Connection,
    scope: &Scope,
    references: &mut [&mut Block],
) -> Result<()> {
    let mut readings = Vec::new();
    for block in &*references {
        readings.push(loopback_disk::read(scope, block)?);
        loopback_disk::check_size(&readings)?;
    }
    for (block, reading) in references.iter_mut().zip(&readings) {
        let sent = upload::send(connection, scope, reading)?;
        if let Some(snapshot) = block.snapshot_mut() {
            *snapshot = Some(sent);
        }
    }
    Ok(())
}
