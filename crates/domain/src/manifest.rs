//! The rules for files that come from an agent's disk.

use std::collections::BTreeMap;

use loopback_protocol::{
    Block, Manifest, blob_hash, is_blob_hash,
    limits::{REVIEW_BYTES_MAX, REVIEW_FILES_MAX},
};
use serde::{Deserialize, Serialize};

use crate::Error;

/// All that a space needs to know of a manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ManifestOffer {
    pub hash: String,
    pub files: usize,
    pub counted_bytes: u64,
    /// The size of each blob by its hash, the manifest's own among them.
    pub blobs: BTreeMap<String, u64>,
}

impl ManifestOffer {
    pub fn read(hash: &str, json: &[u8]) -> Result<Self, Error> {
        let invalid = |why: &str| Error::ContentInvalid(format!("This manifest {why}."));
        if blob_hash(json) != hash {
            return Err(invalid("does not have the SHA-256 that its address names"));
        }
        let Manifest { files } = serde_json::from_slice(json)
            .map_err(|error| invalid(&format!("cannot be read: {:.200}", error.to_string())))?;
        let counted_bytes =
            files.iter().fold(0, |sum: u64, file| sum.saturating_add(file.counted_bytes()));
        check_review_size(files.len(), counted_bytes)?;
        let mut blobs = BTreeMap::from([(hash.to_owned(), json.len() as u64)]);
        for file in &files {
            let path = &file.path;
            if file.old.is_none() && file.new.is_none() {
                return Err(invalid(&format!("has neither `old` nor `new` for \"{path:.200}\"")));
            }
            for version in file.stored_versions() {
                if !is_blob_hash(&version.hash) {
                    return Err(invalid(&format!("has no hex SHA-256 for \"{path:.200}\"")));
                }
                if *blobs.entry(version.hash.clone()).or_insert(version.size) != version.size {
                    return Err(invalid(&format!(
                        "gives two sizes for the bytes of \"{path:.200}\""
                    )));
                }
            }
        }
        Ok(Self { hash: hash.into(), files: files.len(), counted_bytes, blobs })
    }
}

pub fn check_review_size(files: usize, bytes: u64) -> Result<(), Error> {
    if files <= REVIEW_FILES_MAX && bytes <= REVIEW_BYTES_MAX {
        return Ok(());
    }
    Err(Error::ContentInvalid(format!(
        "This is {files} files and {} MB, where the limit is {REVIEW_FILES_MAX} files and {} MB. \
         Narrow it with `paths`.",
        bytes.div_ceil(1_000_000),
        REVIEW_BYTES_MAX / 1_000_000,
    )))
}

/// The manifests that these blocks show. Refuses a reference that nobody has read from the disk.
pub fn manifests_of<'b>(blocks: impl IntoIterator<Item = &'b Block>) -> Result<Vec<String>, Error> {
    let unread = |block: &Block| {
        let (name, instead) = match block {
            Block::File { .. } => ("file", "the text in a `markdown` or `code` block"),
            _ => ("changes", "the output of `git diff` in a `diff` block"),
        };
        Error::ContentInvalid(format!(
            "A `{name}` block is read from the disk by the Loopback bridge (`loopback mcp`, which \
             `loopback connect` sets up), and this call did not come through one that can. \
             Send {instead} instead."
        ))
    };
    (blocks.into_iter().filter(|block| block.is_reference()))
        .map(|block| Ok(block.snapshot().ok_or_else(|| unread(block))?.manifest.clone()))
        .collect()
}
