//! A file that a bridge keeps locked for as long as its agent runs. The next bridge in that place can so tell which
//! agents have died, and pass on what they had yet to acknowledge.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use loopback_protocol::{Acknowledgements, EndedRun, Neighbours, agent_id};

use super::place::Place;
use crate::target::Target;
use crate::{files, secret};

/// What the server takes in one report.
const ENDED_RUNS_MAX: usize = 100;

pub struct RunFile {
    path: PathBuf,
    lock: File,
    record: File,
}

pub struct BegunRun {
    pub file: RunFile,
    pub key: String,
    pub neighbours: Neighbours,
    /// What an earlier run of this same conversation left unacknowledged.
    pub unconfirmed: Acknowledgements,
}

impl RunFile {
    pub fn begin(
        target: &Target,
        place: &Place,
        client: &str,
        conversation: Option<&str>,
        run: &str,
    ) -> Result<BegunRun> {
        target.home.create()?;
        let agents = target.home.dir.join("agents");
        let server = target.remote.as_deref().unwrap_or_default();
        let folder = agents.join(secret::short_digest(format!(
            "{server}\n{client}\n{}\n{}",
            place.host,
            place.folder.display()
        )));
        files::create_private_dir(&folder)?;
        let _turn = take_turn(&agents)?;

        let neighbours = neighbours_in(&folder)?;
        // A conversation that is resumed is the same agent, unless another bridge is running it now.
        let own_key = conversation
            .map(|id| conversation_key(&agents, &format!("{server}\n{client}\n{id}")))
            .transpose()?;
        let key = own_key
            .filter(|key| !neighbours.running.contains(&agent_id(key)))
            .map_or_else(secret::random, Ok)?;
        let path = folder.join(agent_id(&key));
        let lock = files::try_lock(&path)?.context("another bridge runs this agent")?;
        let earlier = neighbours.ended.iter().find(|ended| ended.key == key);
        let unconfirmed = earlier.map(|ended| ended.acknowledgements.clone()).unwrap_or_default();
        let first = EndedRun {
            key: key.clone(),
            run: run.into(),
            earlier_runs: neighbours.runs_of(&key),
            acknowledgements: unconfirmed.clone(),
        };
        let record = files::write_private_and_keep_open(
            &path.with_extension("json"),
            serde_json::to_string(&first)?,
        )?;
        Ok(BegunRun { file: Self { path, lock, record }, key, neighbours, unconfirmed })
    }

    /// What the next bridge is to report, should this one die now. It changes twice for each ask, and a rename would
    /// go to the disk each time. So it is one write in place, with spaces over the rest of a longer one.
    pub fn record(&self, run: &EndedRun, must_outlast_power: bool) -> Result<()> {
        let mut json = serde_json::to_vec(run)?;
        let mut write = || {
            json.resize(json.len().max(self.record.metadata()?.len() as usize), b' ');
            self.record.write_all_at(&json, 0)?;
            if must_outlast_power { self.record.sync_data() } else { Ok(()) }
        };
        write().with_context(|| format!("cannot write {}.json", self.path.display()))
    }

    pub fn release(&self) {
        let _ = self.lock.unlock();
    }

    /// The server has been told of these.
    pub fn forget(&self, reported: &[EndedRun]) -> Result<()> {
        let _turn = take_turn(self.path.ancestors().nth(2).unwrap_or(&self.path))?;
        for ended in reported {
            let path = self.path.with_file_name(agent_id(&ended.key));
            let is_same_run = read(&path).is_some_and(|stored| stored.run == ended.run);
            if is_same_run && (path == self.path || files::try_lock(&path)?.is_some()) {
                fs::remove_file(path.with_extension("json"))?;
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// Looking at a file takes its lock for a moment, which another look would take for a running agent.
fn take_turn(agents: &Path) -> Result<File> {
    let folder = File::open(agents)?;
    folder.lock().with_context(|| format!("cannot lock {}", agents.display()))?;
    Ok(folder)
}

fn neighbours_in(folder: &Path) -> Result<Neighbours> {
    let mut neighbours = Neighbours::default();
    for entry in fs::read_dir(folder)? {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        match name.contains('.') {
            true => {}
            false if files::try_lock(&path)?.is_none() => neighbours.running.push(name),
            false => neighbours.ended.extend(read(&path)),
        }
    }
    neighbours.ended.sort_by_key(|ended| ended.acknowledgements.is_empty());
    neighbours.ended.truncate(ENDED_RUNS_MAX);
    Ok(neighbours)
}

fn read(path: &Path) -> Option<EndedRun> {
    serde_json::from_slice(&fs::read(path.with_extension("json")).ok()?).ok()
}

/// A conversation's id is no secret, so its key also rests on one that stays on this machine.
fn conversation_key(agents: &Path, conversation: &str) -> Result<String> {
    let path = agents.join("secret");
    let machine_secret = match files::read_value(&path)? {
        Some(stored) => stored,
        None => {
            secret::random().and_then(|made| files::write_private(&path, &made).map(|()| made))?
        }
    };
    Ok(secret::derived(&machine_secret, conversation))
}
