//! Finding a repository, making sure that it leads nowhere else, and reading its names and settings.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::process::Process;
use crate::open::{Found, Opener};
use crate::scope::resolved;
use crate::{Scope, escaped, path_of};

const POINTER_BYTES_MAX: u64 = 64 * 1024;

#[derive(Clone)]
pub struct Repository {
    /// The top of its working tree.
    pub root: PathBuf,
    pub scope: Scope,
}

impl Repository {
    /// The innermost one that holds `path`.
    pub fn around(scope: &Scope, path: &Path) -> Result<Self> {
        let mut folders = path.ancestors().filter(|folder| !folder.is_symlink());
        let root = folders.find(|folder| folder.join(".git").exists()).with_context(|| {
            format!("{} is not in a git repository, so it has no changes to show", path.display())
        })?;
        Self::at(scope, root)
    }

    pub fn at(scope: &Scope, root: &Path) -> Result<Self> {
        let repository = Self { root: root.to_owned(), scope: scope.clone() };
        let working_tree = repository.folder("--show-toplevel")?;
        ensure!(
            working_tree == root,
            "git puts the working tree of {} at {}, so it is not read",
            root.display(),
            working_tree.display()
        );
        if !scope.is_a_persons() {
            repository.check_history_is_its_own()?;
        }
        Ok(repository)
    }

    pub(super) fn git(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Process> {
        Process::start(&self.scope, &self.root, arguments)
    }

    /// The id of the commit that `name` stands for, if there is one.
    pub fn commit(&self, name: &str) -> Result<Option<String>> {
        // `^A` would come back as an id with its sign.
        if name.starts_with(['-', '^']) || name.contains('\0') {
            return Ok(None);
        }
        let verify = |name: &str| self.text(["rev-parse", "--quiet", "--verify", name]);
        // In two steps, since a suffix would become part of a name such as `:/words`.
        let object = verify(name)?.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        object.map_or(Ok(None), |id| verify(&format!("{id}^{{commit}}")))
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.text(["merge-base", one, other])
    }

    /// In lower case, with any spelling of a boolean as `true` or `false`.
    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let value = self.text(["config", "--type=bool-or-str", "--get", name])?;
        Ok(value.map(|value| value.to_lowercase()))
    }

    fn text<const N: usize>(&self, arguments: [&str; N]) -> Result<Option<String>> {
        Ok(self.git(arguments)?.answer()?.map(|answer| escaped(&answer)))
    }

    fn folder(&self, option: &str) -> Result<PathBuf> {
        let answer = self.git(["rev-parse", option])?.answer()?.context("git names no folder")?;
        Ok(resolved(&self.root.join(path_of(&answer))))
    }

    /// History may lie outside the scope only where it names this working tree in turn, which an agent that is kept
    /// to the scope cannot have arranged.
    fn check_history_is_its_own(&self) -> Result<()> {
        let (own, common) = (self.folder("--git-dir")?, self.folder("--git-common-dir")?);
        let dot_git = self.root.join(".git");
        let is_linked_worktree = own.parent() == Some(&common.join("worktrees"));
        let names_this_tree = || -> Result<bool> {
            if is_linked_worktree {
                let named = lines_of(&own.join("gitdir"))?;
                return Ok(named.first().is_some_and(|path| resolved(&own.join(path)) == dot_git));
            }
            // As a submodule's does. Git has said where that setting leads.
            Ok(self.text(["config", "--local", "--get", "core.worktree"])?.is_some())
        };
        if own != common && !is_linked_worktree {
            self.check_in_scope(&common)?;
        }
        if own != dot_git && !self.scope.allows(&own) && !names_this_tree()? {
            self.check_in_scope(&own)?;
        }
        self.check_store(&common.join("objects"), &common, &mut BTreeSet::new())
    }

    /// Follows every link and alternate of a store of objects.
    fn check_store(&self, store: &Path, own: &Path, seen: &mut BTreeSet<PathBuf>) -> Result<()> {
        let mut unvisited = vec![store.to_owned()];
        while let Some(path) = unvisited.pop().as_deref().map(resolved) {
            self.scope.check_not_cancelled()?;
            if !path.starts_with(own) {
                self.check_in_scope(&path)?;
            }
            if !path.is_dir() || !seen.insert(path.clone()) {
                continue;
            }
            for entry in fs::read_dir(&path)?.flatten() {
                if entry.file_type().is_ok_and(|kind| !kind.is_file()) {
                    unvisited.push(entry.path());
                }
            }
            let alternates = resolved(&path.join("info/alternates"));
            if !alternates.starts_with(own) {
                self.check_in_scope(&alternates)?;
            }
            for alternate in lines_of(&alternates)? {
                ensure!(
                    !alternate.as_os_str().as_encoded_bytes().starts_with(b"\""),
                    "the repository borrows objects from {}, which is not read",
                    alternate.display()
                );
                unvisited.push(path.join(alternate));
            }
        }
        Ok(())
    }

    fn check_in_scope(&self, history: &Path) -> Result<()> {
        let named = format!("{}, where {} keeps history,", history.display(), self.root.display());
        self.scope.check(&named, history)
    }
}

/// The paths that one of git's small files lists.
fn lines_of(path: &Path) -> Result<Vec<PathBuf>> {
    let Found::File(file) = Opener::default().open(path)? else { return Ok(Vec::new()) };
    let mut bytes = Vec::new();
    if file.take(POINTER_BYTES_MAX).read_to_end(&mut bytes)? as u64 == POINTER_BYTES_MAX {
        bail!("{} is too long to be one of git's own files", path.display());
    }
    // Git stops at a NUL.
    let lines = bytes.split(|byte| matches!(byte, b'\n' | 0));
    let named = lines.filter(|line| !line.is_empty() && !line.starts_with(b"#"));
    Ok(named.map(|line| path_of(line).to_owned()).collect())
}
