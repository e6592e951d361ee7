//! A manifest, and where its blobs are.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use loopback_protocol::{DiskSnapshot, FileKind, FileVersion, Manifest, ManifestFile, blob_hash};

use crate::git::Repository;
use crate::source::Source;

#[derive(Default)]
pub struct Reading {
    pub manifest: Manifest,
    pub(crate) repository: Option<Repository>,
    base_commit: Option<String>,
    tip_commit: Option<String>,
    /// With their sizes, by hash.
    blobs: BTreeMap<String, (Source, u64)>,
}

impl Reading {
    pub(crate) fn of_commits(
        repository: &Repository,
        base: Option<String>,
        tip: Option<String>,
    ) -> Self {
        Self {
            repository: Some(repository.clone()),
            base_commit: base,
            tip_commit: tip,
            ..Self::default()
        }
    }

    /// The manifest's bytes, and the snapshot that names them.
    pub fn sealed(&self) -> Result<(Vec<u8>, DiskSnapshot)> {
        let (json, files) = (serde_json::to_vec(&self.manifest)?, &self.manifest.files);
        let total = |lines: fn(&ManifestFile) -> Option<u32>| {
            files.iter().filter_map(lines).fold(0, u32::saturating_add)
        };
        let snapshot = DiskSnapshot {
            manifest: blob_hash(&json),
            files: files.len() as u32,
            added: total(|file| file.added),
            removed: total(|file| file.removed),
            base_commit: self.base_commit.clone(),
            tip_commit: self.tip_commit.clone(),
        };
        Ok((json, snapshot))
    }

    pub fn size_of(&self, hash: &str) -> Result<u64> {
        Ok(self.blob(hash)?.1)
    }

    pub(crate) fn blob(&self, hash: &str) -> Result<(&Source, u64)> {
        let found = self.blobs.get(hash).map(|(source, size)| (source, *size));
        found.with_context(|| format!("the manifest lists no blob {hash:.64}"))
    }

    pub(crate) fn keep(&mut self, version: FileVersion, source: Source) -> FileVersion {
        if version.kind != FileKind::TooLarge {
            self.blobs.entry(version.hash.clone()).or_insert((source, version.size));
        }
        version
    }
}

/// The paths at which two manifests of the same base end up with different files.
pub fn changed_paths(shown: &Manifest, current: &Manifest) -> Vec<String> {
    let (shown, current) = (outcomes(shown), outcomes(current));
    let paths = BTreeSet::from_iter(shown.keys().chain(current.keys()));
    let changed = paths.into_iter().filter(|path| shown.get(*path) != current.get(*path));
    changed.map(|path| (*path).to_owned()).collect()
}

/// What each listed path holds on the new side, if anything.
fn outcomes(manifest: &Manifest) -> BTreeMap<&str, Option<(&str, Option<&str>)>> {
    let vacated = manifest.files.iter().filter_map(|file| Some((file.old_path.as_deref()?, None)));
    let listed = manifest.files.iter().map(|file| {
        (file.path.as_str(), file.new.as_ref().map(|new| (new.hash.as_str(), new.mode.as_deref())))
    });
    vacated.chain(listed).collect()
}
