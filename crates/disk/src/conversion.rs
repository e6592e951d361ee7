//! Files that git stores otherwise than they are on disk: with other line endings, in LFS, or through a filter.
//! Untouched ones must not show as changed, and no filter may run to find that out.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};

use anyhow::Result;
use sha1::Digest as _;
use sha2::Digest as _;

use crate::Scope;
use crate::git::{Attributes, Repository};
use crate::scan::{Scan, for_each_chunk};
use crate::source::{Source, SourceReader};

const LFS_POINTER_BYTES_MAX: u64 = 1024;
const SHA1_HEX_LENGTH: usize = 40;

pub struct LineEndings {
    converts_by_default: bool,
    has_crlf_by_default: bool,
}

impl LineEndings {
    pub fn of(repository: &Repository) -> Result<Self> {
        let autocrlf = repository.setting("core.autocrlf")?;
        let has_crlf_by_default = match autocrlf.as_deref() {
            Some("true") => true,
            Some("input") => false,
            _ => repository.setting("core.eol")?.as_deref() == Some("crlf"),
        };
        let converts_by_default = matches!(autocrlf.as_deref(), Some("true" | "input"));
        Ok(Self { converts_by_default, has_crlf_by_default })
    }

    pub fn are_converted(&self, attributes: &Attributes) -> bool {
        attributes.is_text.unwrap_or(self.converts_by_default)
    }

    /// Whether to show the stored side with CRLF, so that lines differ from the disk's only where git would say so.
    pub fn shows_crlf(
        &self,
        attributes: &Attributes,
        stored: &Scan,
        on_disk: Option<&Scan>,
    ) -> bool {
        let disk_has_crlf = match on_disk {
            Some(file) => {
                file.is_text() && file.lines.ending_in_crlf > file.lines.ending_in_lf_alone
            }
            None => attributes.has_crlf.unwrap_or(self.has_crlf_by_default),
        };
        self.are_converted(attributes)
            && disk_has_crlf
            && stored.is_text()
            && stored.lines.ending_in_crlf == 0
    }
}

/// Computes a blob's id as git does.
pub enum ObjectHasher {
    Sha1(sha1::Sha1),
    Sha256(sha2::Sha256),
}

impl ObjectHasher {
    /// With the hash function that gave `id`.
    pub fn like(id: &str, size: u64) -> Self {
        let mut hasher = match id.len() {
            SHA1_HEX_LENGTH => Self::Sha1(sha1::Sha1::new()),
            _ => Self::Sha256(sha2::Sha256::new()),
        };
        hasher.add(format!("blob {size}\0").as_bytes());
        hasher
    }

    pub fn add(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn gives(self, id: &str) -> bool {
        id == match self {
            Self::Sha1(hasher) => hex::encode(hasher.finalize()),
            Self::Sha256(hasher) => hex::encode(hasher.finalize()),
        }
    }
}

/// Whether `file` is the object `id` once its CRLFs are line feeds.
pub fn matches_without_crlf(scope: &Scope, mut file: &File, id: &str) -> Result<bool> {
    file.rewind()?;
    let scan = Scan::of(scope, file.take(file.metadata()?.len()))?;
    if !scan.is_text() || scan.lines.ending_in_crlf == 0 {
        return Ok(false);
    }
    let mut hasher = ObjectHasher::like(id, scan.version.size - scan.lines.ending_in_crlf);
    let mut holds_return = false;
    file.rewind()?;
    for_each_chunk(scope, file.take(scan.version.size), |chunk| {
        for piece in chunk.split_inclusive(|byte| *byte == b'\r') {
            if holds_return && !piece.starts_with(b"\n") {
                hasher.add(b"\r");
            }
            holds_return = piece.ends_with(b"\r");
            hasher.add(piece.strip_suffix(b"\r").unwrap_or(piece));
        }
    })?;
    if holds_return {
        hasher.add(b"\r");
    }
    Ok(hasher.gives(id))
}

/// Whether the object `id` is an LFS pointer to the bytes of `file`.
pub fn matches_lfs_pointer(sources: &mut SourceReader, file: &Source, id: &str) -> Result<bool> {
    let stored = Source::Object { id: id.to_owned(), with_crlf: false };
    if sources.size(&stored)? > LFS_POINTER_BYTES_MAX {
        return Ok(false);
    }
    let pointer = sources.scan(&stored)?.head;
    let named = format!("oid sha256:{}", sources.scan(file)?.version.hash);
    Ok(pointer.starts_with(b"version https://")
        && pointer.split(|byte| *byte == b'\n').any(|line| line == named.as_bytes()))
}

/// Puts a carriage return before each line feed.
pub struct WithCrlf<R> {
    input: R,
    has_put_return: bool,
}

impl<R> WithCrlf<R> {
    pub const fn new(input: R) -> Self {
        Self { input, has_put_return: false }
    }
}

impl<R: BufRead> Read for WithCrlf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.input.fill_buf()?;
        let (mut consumed, mut written) = (0, 0);
        for slot in buffer {
            let Some(&byte) = available.get(consumed) else { break };
            self.has_put_return = byte == b'\n' && !self.has_put_return;
            *slot = if self.has_put_return { b'\r' } else { byte };
            consumed += usize::from(!self.has_put_return);
            written += 1;
        }
        self.input.consume(consumed);
        Ok(written)
    }
}
