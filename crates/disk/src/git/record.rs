//! One record of a list that git prints.

use std::path::Component;

use anyhow::{Context, Result, ensure};

use crate::{escaped, path_of};

pub fn fields_and_path<const N: usize>(record: &[u8]) -> Result<([&str; N], &[u8])> {
    let mut halves = record.splitn(2, |byte| *byte == b'\t');
    let (fields, path) = halves.next().zip(halves.next()).context("git listed no path")?;
    // A forged tree or index can hold any name.
    ensure!(
        path_of(path).components().all(|part| matches!(part, Component::Normal(_))),
        "the repository lists {}, which is outside it",
        escaped(path)
    );
    let fields = Vec::from_iter(str::from_utf8(fields)?.split(' ')).try_into().ok();
    Ok((fields.context("git's list has an unknown form")?, path))
}
