//! How a client's hooks reach its bridge: a line of JSON each way, on a socket in the private data folder.
//!
//! A client starts both, so they find each other by their common parent.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::home::Home;

/// What macOS allows, less a margin.
const SOCKET_PATH_BYTES_MAX: usize = 100;
/// No bridge takes this long to start.
const LEFTOVER_AGE: Duration = Duration::from_secs(600);
const EARLY_SUFFIX: &str = "early";

#[derive(Clone, Deserialize, Serialize)]
pub struct HookReport {
    /// The client's own id.
    pub conversation: String,
    pub is_subagent: bool,
    pub folder: PathBuf,
    pub happening: Happening,
    /// Whether the hook's output reaches the model.
    pub takes_mail: bool,
    /// Codex hides it from its servers, and waking needs it.
    pub codex_home: Option<PathBuf>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Happening {
    Nothing,
    Started,
    TurnBegan,
    ToolFinished,
    /// Until it has finished, a subagent's hooks look like its parent's.
    SubagentBegan,
    SubagentFinished,
    PromptShown,
    /// These asks stand for a prompt. Their replies are the hook's to collect, not the model's. The hook sends
    /// `true` once it is done with them.
    PromptAsked {
        ask_ids: Vec<String>,
    },
    PromptEnded,
    TurnEnded {
        last_words: Option<String>,
    },
    /// A turn is over without having been finished.
    Interrupted,
    Ended,
    /// A plugin waits to be handed a [`Wake`], and says what became of the last one.
    AwaitsWake {
        was_delivered: Option<bool>,
    },
}

/// The answer of the bridge that runs the conversation. Any other answers `null`.
#[derive(Deserialize, Serialize)]
pub struct Standing {
    pub key: String,
    pub remote: Option<String>,
    pub token: Option<String>,
    pub is_away: bool,
    pub has_prompted: bool,
    /// Whether the bridge's last try to reach the server failed.
    pub is_cut_off: bool,
    /// The hook sends `true` once it has printed this. Otherwise it is kept for later.
    pub mail: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Wake {
    pub conversation: String,
    pub text: String,
}

pub struct HookSocket(BufReader<UnixStream>);

impl HookSocket {
    pub fn new(stream: UnixStream, timeout: Duration) -> io::Result<Self> {
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn send(&self, value: &impl Serialize) -> Result<()> {
        Ok(self.stream().write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes())?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    pub fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }
}

/// Where the bridges and hooks of this process's parent meet.
pub struct Meeting {
    home: Home,
    folder: PathBuf,
    prefix: String,
}

impl Meeting {
    pub fn of(home: &Home, client: &str) -> Self {
        let prefix = format!("{client}.{}.", parent_id());
        Self { home: home.clone(), folder: home.dir.join("bridges"), prefix }
    }

    pub fn listen(&self) -> Result<(UnixListener, PathBuf)> {
        self.prepare()?;
        let path = self.path(&std::process::id().to_string());
        let _ = fs::remove_file(&path);
        Ok((by_short_path(&path, |path| UnixListener::bind(path))?, path))
    }

    /// Each bridge in turn.
    pub fn bridges(&self, timeout: Duration) -> impl Iterator<Item = HookSocket> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix))
            .filter_map(move |entry| HookSocket::new(connect(&entry.path()).ok()?, timeout).ok())
    }

    /// A client may run its first hooks before it has started its bridge.
    pub fn leave_early_report(&self, report: &HookReport) -> Result<()> {
        self.prepare()?;
        files::write_private(&self.path(EARLY_SUFFIX), serde_json::to_string(report)?)
    }

    pub fn take_early_report(&self) -> Option<HookReport> {
        let path = self.path(EARLY_SUFFIX);
        let stored = fs::read(&path).ok()?;
        fs::remove_file(path).ok()?;
        serde_json::from_slice(&stored).ok()
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.folder.join(format!("{}{suffix}", self.prefix))
    }

    /// Makes the folder, and clears it of what killed processes have left.
    fn prepare(&self) -> Result<()> {
        self.home.create()?;
        files::create_private_dir(&self.folder)?;
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let age = entry.metadata().ok().and_then(|found| found.modified().ok()?.elapsed().ok());
            if age > Some(LEFTOVER_AGE) && connect(&entry.path()).is_err() {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_path(path, |path| UnixStream::connect(path))
}

/// A socket in a deep folder is reached through a link to that folder.
fn by_short_path<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let is_long = path.as_os_str().len() > SOCKET_PATH_BYTES_MAX;
    let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| is_long) else {
        return open(path);
    };
    let shortcut = tempfile::tempdir_in("/tmp")?;
    let link = shortcut.path().join("link");
    symlink(folder, &link)?;
    open(&link.join(name))
}
