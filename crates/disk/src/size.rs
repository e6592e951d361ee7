//! Refusing what is too much for one review, and saying where the bulk is.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use loopback_protocol::limits::{REVIEW_BYTES_MAX, REVIEW_FILES_MAX};

use crate::difference::Difference;
use crate::source::SourceReader;
use crate::{Reading, escaped};

const NAMED_MAX: usize = 5;

/// For all that one call shows.
pub fn check_size(readings: &[Reading]) -> Result<()> {
    let files = readings.iter().flat_map(|reading| &reading.manifest.files);
    check(files.map(|file| (file.path.clone(), file.counted_bytes())).collect(), 1)
}

/// Spares reading what cannot fit even if every file turns out to be half of a rename.
pub fn check_before_reading(differences: &[Difference], sources: &mut SourceReader) -> Result<()> {
    let mut files = Vec::new();
    for Difference { path, old, new } in differences {
        let (path, mut counted) = (escaped(path), 0);
        for side in old.iter().chain(new) {
            let size = sources.size(&side.source).with_context(|| format!("cannot read {path}"))?;
            counted = counted.max(if size > REVIEW_BYTES_MAX { 0 } else { size });
        }
        files.push((path, counted));
    }
    check(files, 2)
}

fn check(mut files: Vec<(String, u64)>, allowance: usize) -> Result<()> {
    let (count, bytes) = (files.len(), files.iter().map(|(_, size)| size).sum::<u64>());
    if count <= allowance * REVIEW_FILES_MAX && bytes <= allowance as u64 * REVIEW_BYTES_MAX {
        return Ok(());
    }
    let mut bulk = String::new();
    if bytes > REVIEW_BYTES_MAX {
        files.sort_by_key(|(_, size)| Reverse(*size));
        let named = files
            .iter()
            .take(NAMED_MAX)
            .map(|(path, size)| format!("{path} ({})", megabytes(*size)));
        bulk += &format!(" The biggest: {}.", Vec::from_iter(named).join(", "));
    }
    if count > REVIEW_FILES_MAX {
        bulk +=
            &format!(" Most are in {}.", fullest_folders(files.into_iter().map(|(path, _)| path)));
    }
    bail!(
        "this is {count} files and {}, where a review takes {REVIEW_FILES_MAX} files and {}.{bulk} Narrow it with \
         `paths`, or have git ignore what does not belong",
        megabytes(bytes),
        megabytes(REVIEW_BYTES_MAX),
    )
}

/// The top folders that hold the most of these paths, with their counts.
pub fn fullest_folders(paths: impl Iterator<Item = String>) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    for path in paths {
        *counts
            .entry(path.split_once('/').map_or(".", |(folder, _)| folder).to_owned())
            .or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let named = counts.iter().take(NAMED_MAX).map(|(folder, count)| format!("{folder}/ ({count})"));
    Vec::from_iter(named).join(", ")
}

/// Rounded up, so that what is over the limit never reads as equal to it.
fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(100_000) as f64 / 10.0)
}
