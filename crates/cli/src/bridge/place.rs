//! Where an agent works.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::{asking, files};

#[derive(Clone)]
pub struct Place {
    pub host: String,
    pub folder: PathBuf,
    pub project: String,
    /// Git's `HEAD`, which is quicker to read than git is to run.
    head: Option<PathBuf>,
}

impl Place {
    pub fn here() -> Result<Self> {
        Ok(Self::of(&std::env::current_dir().context("the working folder is gone")?))
    }

    pub fn of(folder: &Path) -> Self {
        let git = Command::new("git")
            .args(["rev-parse", "--path-format=absolute", "--git-path", "HEAD"])
            .current_dir(folder)
            .stdin(Stdio::null())
            .output();
        let head = git.ok().filter(|git| git.status.success());
        Self {
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            folder: folder.to_owned(),
            project: asking::project_of(folder),
            head: head.map(|git| PathBuf::from(String::from_utf8_lossy(&git.stdout).trim_end())),
        }
    }

    pub fn branch(&self) -> Option<String> {
        let head = files::read_value(self.head.as_ref()?).ok()??;
        // A repository that keeps its references in a table has this placeholder.
        head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
    }
}
