//! How the working tree differs from a commit. Every file is hashed: the index says only which paths are tracked, so
//! neither its times nor its flags can hide a change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::conversion::{self, LineEndings, ObjectHasher};
use crate::difference::{Difference, Side};
use crate::git::{Attributes, Entry, IndexEntry, Mode, Repository, Tree, attributes_of};
use crate::open::{Found, Opener};
use crate::scan::for_each_chunk;
use crate::source::{Source, SourceReader};
use crate::{path_of, size};

/// Far more than a review takes, so that the refusal can still say where they are.
const UNTRACKED_MAX: usize = 100_000;
const OWNER_MAY_RUN: u32 = 0o100;

struct WorkingTree<'a> {
    repository: &'a Repository,
    index: BTreeMap<Vec<u8>, IndexEntry>,
    opener: Opener,
    keeps_modes: bool,
    keeps_links: bool,
    is_sparse: bool,
}

enum Compared {
    Same,
    /// `None` if it is not there.
    Different(Option<Side>),
}

/// In order of path.
pub fn differences(
    repository: &Repository,
    base: &Tree,
    paths: &[PathBuf],
) -> Result<Vec<Difference>> {
    let setting = |name| repository.setting(name);
    let mut tree = WorkingTree {
        repository,
        index: repository.index(paths)?,
        opener: Opener::default(),
        keeps_modes: setting("core.fileMode")?.as_deref() != Some("false"),
        keeps_links: setting("core.symlinks")?.as_deref() != Some("false"),
        is_sparse: setting("core.sparseCheckout")?.as_deref() == Some("true"),
    };
    let mut present = untracked(repository, paths)?;
    present.extend(tree.index.keys().cloned());
    let mut found = Vec::new();
    for path in BTreeSet::from_iter(base.keys().chain(&present)) {
        if repository.scope.is_data(&repository.root.join(path_of(path))) {
            continue;
        }
        let old = base.get(path);
        let compared = match present.contains(path) {
            true => tree.compare(path, old)?,
            false => Compared::Different(None),
        };
        if let Compared::Different(new) = compared
            && (old.is_some() || new.is_some())
        {
            found.push(Difference { path: path.clone(), old: old.map(Side::stored), new });
        }
    }
    tree.without_conversions(found, base)
}

fn untracked(repository: &Repository, paths: &[PathBuf]) -> Result<BTreeSet<Vec<u8>>> {
    let mut found = BTreeSet::new();
    repository.for_each_untracked(paths, |path| {
        found.insert(path.strip_suffix(b"/").unwrap_or(path).to_vec());
        ensure!(
            found.len() <= UNTRACKED_MAX,
            "there are over {UNTRACKED_MAX} untracked files, most of them in {}. Ignore them, or narrow it with `paths`",
            size::fullest_folders(found.iter().map(|path| crate::escaped(path)))
        );
        Ok(())
    })?;
    Ok(found)
}

impl WorkingTree<'_> {
    fn compare(&mut self, path: &[u8], old: Option<&Entry>) -> Result<Compared> {
        let location = self.repository.root.join(path_of(path));
        let indexed = self.index.get(path);
        let as_indexed = |indexed: &IndexEntry| match old == Some(&indexed.entry) {
            true => Compared::Same,
            false => Compared::Different(Some(Side::stored(&indexed.entry))),
        };
        Ok(match (self.opener.open(&location)?, indexed) {
            (Found::File(file), _) => {
                let mode = self.mode_of(&file, indexed.map(|indexed| &indexed.entry).or(old))?;
                match old {
                    Some(old)
                        if old.mode == mode
                            && self.is_object(&file, file.metadata()?.len(), old)? =>
                    {
                        Compared::Same
                    }
                    _ => Compared::Different(Some(Side { mode, source: Source::Disk(location) })),
                }
            }
            (Found::Link(target), _) => match old.filter(|old| old.mode == Mode::Link) {
                Some(old) if self.is_object(target.as_slice(), target.len() as u64, old)? => {
                    Compared::Same
                }
                _ => Compared::Different(Some(Side {
                    mode: Mode::Link,
                    source: Source::Bytes(target),
                })),
            },
            (Found::Folder, _) if self.is_submodule(path, &location) => {
                let commit = self.checked_out_commit(&location)?;
                match old.is_some_and(|old| old.mode == Mode::Submodule && old.id == commit) {
                    true => Compared::Same,
                    false => Compared::Different(Some(Side::submodule(&commit))),
                }
            }
            // A submodule that is not checked out.
            (Found::Folder, Some(indexed)) if indexed.entry.mode == Mode::Submodule => {
                as_indexed(indexed)
            }
            (Found::Nothing, Some(indexed)) if indexed.is_skipped && self.is_sparse => {
                as_indexed(indexed)
            }
            (Found::Folder | Found::Special | Found::Nothing, _) => Compared::Different(None),
        })
    }

    fn mode_of(&self, file: &File, known: Option<&Entry>) -> Result<Mode> {
        Ok(match known.map(|entry| entry.mode) {
            Some(Mode::Link) if !self.keeps_links => Mode::Link,
            Some(Mode::Executable) if !self.keeps_modes => Mode::Executable,
            _ if self.keeps_modes && file.metadata()?.mode() & OWNER_MAY_RUN != 0 => {
                Mode::Executable
            }
            _ => Mode::Plain,
        })
    }

    fn is_object(&self, content: impl Read, size: u64, entry: &Entry) -> Result<bool> {
        let mut hasher = ObjectHasher::like(&entry.id, size);
        for_each_chunk(&self.repository.scope, content.take(size), |chunk| hasher.add(chunk))?;
        Ok(hasher.gives(&entry.id))
    }

    fn is_submodule(&self, path: &[u8], folder: &Path) -> bool {
        self.index.get(path).is_none_or(|indexed| indexed.entry.mode == Mode::Submodule)
            && folder.join(".git").exists()
    }

    /// With `-dirty` if its own files differ from that commit, as git writes it.
    fn checked_out_commit(&self, folder: &Path) -> Result<String> {
        let submodule = Repository::at(&self.repository.scope, folder)?;
        let head = submodule.commit("HEAD")?;
        let is_clean =
            differences(&submodule, &submodule.tree(head.as_deref(), &[])?, &[])?.is_empty();
        let commit = head.unwrap_or_else(|| "0".repeat(40));
        Ok(if is_clean { commit } else { format!("{commit}-dirty") })
    }

    /// Drops the files that differ only by what git does to them on their way in.
    fn without_conversions(
        &mut self,
        found: Vec<Difference>,
        base: &Tree,
    ) -> Result<Vec<Difference>> {
        let is_edited = |difference: &Difference| {
            let sides = difference.old.as_ref().zip(difference.new.as_ref());
            sides.is_some_and(|(old, new)| old.mode == new.mode)
        };
        let edited =
            found.iter().filter(|found| is_edited(found)).map(|found| found.path.as_slice());
        let mut attributes = attributes_of(self.repository, &Vec::from_iter(edited))?.into_iter();
        let endings = LineEndings::of(self.repository)?;
        let mut sources = SourceReader::new(&self.repository.scope, Some(self.repository));
        let mut kept = Vec::new();
        for difference in found {
            let attributes = if is_edited(&difference) { attributes.next() } else { None };
            let is_converted = match (attributes, base.get(&difference.path)) {
                (Some(attributes), Some(old)) => {
                    self.is_stored_as(&difference.path, old, &attributes, &endings, &mut sources)?
                }
                _ => false,
            };
            if !is_converted {
                kept.push(difference);
            }
        }
        Ok(kept)
    }

    fn is_stored_as(
        &mut self,
        path: &[u8],
        old: &Entry,
        attributes: &Attributes,
        endings: &LineEndings,
        sources: &mut SourceReader,
    ) -> Result<bool> {
        let location = self.repository.root.join(path_of(path));
        let Found::File(file) = self.opener.open(&location)? else { return Ok(false) };
        if attributes.is_lfs {
            return conversion::matches_lfs_pointer(sources, &Source::Disk(location), &old.id);
        }
        // Only the filter could tell. Showing every such file would upload what git-crypt has decrypted.
        if attributes.is_rewritten
            && self.index.get(path).is_some_and(|indexed| indexed.entry == *old)
            && self.repository.is_as_indexed(path, &file.metadata()?)?
        {
            return Ok(true);
        }
        Ok(endings.are_converted(attributes)
            && conversion::matches_without_crlf(&self.repository.scope, &file, &old.id)?)
    }
}
