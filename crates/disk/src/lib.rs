//! Reads what a `changes` or `file` block names into a manifest, and hands out its blobs.
//!
//! An agent can write to everything that is read here, and this runs outside its sandbox. So git is asked only for
//! lists and stored objects, which runs none of a repository's programs, and the working tree is read directly, within
//! a [`Scope`]. Files are streamed. This crate knows nothing of the server.

mod changes;
mod conversion;
mod difference;
mod file;
#[cfg(test)]
mod fuzzed;
mod generated;
mod git;
mod open;
mod reading;
mod renames;
mod scan;
mod scope;
mod size;
mod source;
mod working_tree;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, bail};
use loopback_protocol::Block;

pub use file::is_markdown;
pub use reading::{Reading, changed_paths};
pub use scan::image_type;
pub use scope::{Folders, Scope};
pub use size::check_size;
pub use source::{BlobReader, ChangedMeanwhile};

/// Reads a reference to show it. Its own `snapshot` is ignored.
pub fn read(scope: &Scope, block: &Block) -> Result<Reading> {
    match block {
        Block::Changes { base, paths, .. } => {
            changes::read(scope, base.as_deref(), paths.as_deref().unwrap_or_default())
        }
        Block::File { path, .. } => file::read(scope, path),
        _ => bail!("this block names nothing on the disk"),
    }
}

/// Reads a reference that was shown, against the commit that it was compared with then. What has gone is no error.
pub fn read_again(scope: &Scope, block: &Block) -> Result<Reading> {
    match block {
        Block::Changes { base, paths, snapshot: Some(shown) } => {
            let paths = paths.as_deref().unwrap_or_default();
            changes::read_again(scope, base.as_deref(), paths, shown.base_commit.as_deref())
        }
        Block::File { path, .. } => file::read_if_present(scope, path),
        _ => bail!("this block was not read from the disk"),
    }
}

/// As text, with each byte that is not UTF-8 written as `\xE9`.
pub fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(std::ffi::OsStr::from_bytes(bytes))
}
