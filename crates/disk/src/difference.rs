//! A path whose two sides differ, before either has been read for showing.

use std::collections::BTreeSet;

use crate::git::{Entry, Mode, Tree};
use crate::source::Source;

pub struct Difference {
    /// From the repository's root.
    pub path: Vec<u8>,
    pub old: Option<Side>,
    pub new: Option<Side>,
}

#[derive(Clone)]
pub struct Side {
    pub mode: Mode,
    pub source: Source,
}

impl Side {
    pub fn stored(entry: &Entry) -> Self {
        match entry.mode {
            Mode::Submodule => Self::submodule(&entry.id),
            mode => {
                Self { mode, source: Source::Object { id: entry.id.clone(), with_crlf: false } }
            }
        }
    }

    /// In the words of `git diff`.
    pub fn submodule(commit: &str) -> Self {
        let source = Source::Bytes(format!("Subproject commit {commit}\n").into_bytes());
        Self { mode: Mode::Submodule, source }
    }
}

/// In order of path.
pub fn between(old: &Tree, new: &Tree) -> Vec<Difference> {
    let differing = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
    let side = |tree: &Tree, path: &Vec<u8>| tree.get(path).map(Side::stored);
    (BTreeSet::from_iter(differing).into_iter())
        .map(|path| Difference { path: path.clone(), old: side(old, path), new: side(new, path) })
        .collect()
}
