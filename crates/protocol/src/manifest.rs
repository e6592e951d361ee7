//! Files as they were on an agent's disk: a manifest that lists them, and their bytes as blobs.
//!
//! A blob is named by the hex SHA-256 of its bytes. A manifest is a blob too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use sha2::{Digest, Sha256};

use crate::ImageType;

pub fn blob_hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn is_blob_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// What the bridge found when it read a `changes` or `file` block.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskSnapshot {
    /// The hash of its [`Manifest`].
    #[schemars(length(max = 64))]
    pub manifest: String,
    pub files: u32,
    /// Lines, over all files.
    pub added: u32,
    pub removed: u32,
    /// The commit of the old side. Absent for a `file`, and before a repository's first commit.
    #[schemars(length(max = 64))]
    pub base_commit: Option<String>,
    /// The commit of the new side, if that is not the working tree.
    #[schemars(length(max = 64))]
    pub tip_commit: Option<String>,
}

/// For `changes`, every changed file in order of path. For `file`, that file and then the images
/// that it names, each under the destination that the Markdown gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub files: Vec<ManifestFile>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestFile {
    /// For `changes`, from the repository's root. Bytes that are not UTF-8 are written as `\xE9`.
    pub path: String,
    /// If it was renamed.
    pub old_path: Option<String>,
    /// Absent if it was added.
    pub old: Option<FileVersion>,
    /// Absent if it was deleted.
    pub new: Option<FileVersion>,
    /// Lines. Absent unless both sides are text.
    pub added: Option<u32>,
    pub removed: Option<u32>,
    /// A lock file, or one that the repository or its own first lines mark as generated.
    pub generated: Option<bool>,
}

crate::named_enum!(
    /// The blob of a `link` is its target, and that of a `submodule` names its commit. A
    /// `too_large` file has a hash and no blob.
    FileKind {
        Text = "text",
        Binary = "binary",
        Image = "image",
        Link = "link",
        Submodule = "submodule",
        TooLarge = "too_large",
    }
);

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileVersion {
    pub kind: FileKind,
    pub hash: String,
    pub size: u64,
    /// As git writes it, such as `100755`.
    pub mode: Option<String>,
    /// Of an `image`.
    pub content_type: Option<ImageType>,
}

impl ManifestFile {
    /// The sides that have a blob.
    pub fn stored_versions(&self) -> impl Iterator<Item = &FileVersion> {
        self.old.iter().chain(&self.new).filter(|version| version.kind != FileKind::TooLarge)
    }

    /// What it counts for against [`crate::limits::REVIEW_BYTES_MAX`]: its larger stored side.
    pub fn counted_bytes(&self) -> u64 {
        self.stored_versions().map(|version| version.size).max().unwrap_or(0)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ManifestReceipt {
    /// The hashes of the blobs that are still to be sent.
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct BlobBatch {
    /// Each in base64.
    #[schemars(length(min = 1, max = crate::limits::BLOB_BATCH_MAX))]
    pub blobs: Vec<String>,
}
