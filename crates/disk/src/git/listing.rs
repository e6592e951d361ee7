//! What a commit, the index and the working tree hold, by path from the repository's root.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::Result;

use super::Repository;
use super::process::Process;
use super::record::fields_and_path;
use crate::{escaped, path_of};

pub type Tree = BTreeMap<Vec<u8>, Entry>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plain,
    Executable,
    Link,
    Submodule,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub mode: Mode,
    pub id: String,
}

pub struct IndexEntry {
    pub entry: Entry,
    /// Marked as left out of the working tree.
    pub is_skipped: bool,
}

impl Mode {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Plain => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    fn parse(text: &str) -> Self {
        let others = [Self::Executable, Self::Link, Self::Submodule];
        others.into_iter().find(|mode| mode.as_str() == text).unwrap_or(Self::Plain)
    }
}

impl Repository {
    /// Empty without a commit. With no `paths`, all of it.
    pub fn tree(&self, commit: Option<&str>, paths: &[PathBuf]) -> Result<Tree> {
        let mut tree = Tree::new();
        let Some(commit) = commit else { return Ok(tree) };
        self.list(&["ls-tree", "-r", "-z", commit], paths)?.for_each_record(|record| {
            let ([mode, _, id], path) = fields_and_path(record)?;
            tree.insert(path.to_vec(), Entry { mode: Mode::parse(mode), id: id.to_owned() });
            Ok(())
        })?;
        Ok(tree)
    }

    /// Of a conflict, one of its sides.
    pub fn index(&self, paths: &[PathBuf]) -> Result<BTreeMap<Vec<u8>, IndexEntry>> {
        let mut index = BTreeMap::new();
        self.list(&["ls-files", "-z", "-t", "--stage"], paths)?.for_each_record(|record| {
            let ([tag, mode, id, _], path) = fields_and_path(record)?;
            let entry = Entry { mode: Mode::parse(mode), id: id.to_owned() };
            index.insert(path.to_vec(), IndexEntry { entry, is_skipped: tag == "S" });
            Ok(())
        })?;
        Ok(index)
    }

    /// Leaves out what is ignored. A repository within this one is given as its folder, with a `/` at the end.
    pub fn for_each_untracked(
        &self,
        paths: &[PathBuf],
        take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.list(&["ls-files", "-z", "--others", "--exclude-standard"], paths)?
            .for_each_record(take)
    }

    /// Whether a file has the size and the times that git noted when it last read or wrote it.
    pub fn is_as_indexed(&self, path: &[u8], file: &Metadata) -> Result<bool> {
        let paths = [path_of(path).to_owned()];
        let listed =
            self.list(&["ls-files", "-z", "--debug"], &paths)?.answer()?.unwrap_or_default();
        let noted = escaped(listed.rsplit(|byte| *byte == 0).next().unwrap_or_default());
        let facts = [
            format!("ctime: {}:{}\n", file.ctime(), file.ctime_nsec()),
            format!("mtime: {}:{}\n", file.mtime(), file.mtime_nsec()),
            format!("size: {}\t", file.len() as u32),
        ];
        Ok(facts.iter().all(|fact| noted.contains(fact)))
    }

    fn list(&self, command: &[&str], paths: &[PathBuf]) -> Result<Process> {
        let words = command.iter().chain(&["--"]).map(OsStr::new);
        self.git(words.chain(paths.iter().map(|path| path.as_os_str())))
    }
}
