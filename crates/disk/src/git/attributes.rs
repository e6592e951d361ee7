//! What `.gitattributes` says of a path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, ensure};

use super::Repository;

const NAMES: [&str; 6] =
    ["text", "eol", "filter", "ident", "working-tree-encoding", "linguist-generated"];
/// Keeps a command line well within any system's limit.
const PATHS_AT_ONCE: usize = 200;

#[derive(Clone, Default)]
pub struct Attributes {
    /// Whether git stores it with plain line feeds. `None` leaves that to `core.autocrlf`.
    pub is_text: Option<bool>,
    /// Whether it is checked out with CRLF, where `eol` says.
    pub has_crlf: Option<bool>,
    pub is_lfs: bool,
    /// Git stores something else than the bytes on disk, and not just for their line endings.
    pub is_rewritten: bool,
    pub is_generated: Option<bool>,
}

/// In the order of `paths`.
pub fn attributes_of(repository: &Repository, paths: &[&[u8]]) -> Result<Vec<Attributes>> {
    let mut all = Vec::with_capacity(paths.len());
    for paths in paths.chunks(PATHS_AT_ONCE) {
        let words = ["check-attr", "-z"].iter().chain(&NAMES).chain(&["--"]).map(OsStr::new);
        let command = words.chain(paths.iter().map(|path| OsStr::from_bytes(path)));
        let answer = repository.git(command)?.answer()?.unwrap_or_default();
        // A path, a name and a value, over and over.
        let values = Vec::from_iter(answer.split(|byte| *byte == 0).skip(2).step_by(3));
        all.extend(values.as_chunks().0.iter().map(Attributes::read));
    }
    ensure!(all.len() == paths.len(), "git did not give the attributes of every path");
    Ok(all)
}

impl Attributes {
    fn read(values: &[&[u8]; NAMES.len()]) -> Self {
        let flag = |value: &[u8]| match value {
            b"unspecified" => None,
            value => Some(!matches!(value, b"unset" | b"false")),
        };
        let [text, eol, filter, ident, encoding, generated] = *values;
        let has_crlf = matches!(eol, b"lf" | b"crlf").then(|| eol == b"crlf");
        Self {
            is_text: flag(text).or(has_crlf.map(|_| true)),
            has_crlf,
            is_lfs: filter == b"lfs",
            is_rewritten: [filter, ident, encoding]
                .into_iter()
                .any(|value| flag(value) == Some(true)),
            is_generated: flag(generated),
        }
    }
}
