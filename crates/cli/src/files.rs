//! Reading files, and writing ones that only their owner can read, whole or not at all.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::NamedTempFile;

const LOCK_TIMEOUT: Duration = Duration::from_secs(90);
const LOCK_POLL: Duration = Duration::from_millis(20);

pub fn create_private_dir(dir: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    created.with_context(|| format!("cannot create {}", dir.display()))
}

/// A private file beside `path`, to be renamed onto it once it is whole.
pub fn stage(path: &Path) -> Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    create_private_dir(dir)?;
    NamedTempFile::new_in(dir).with_context(|| format!("cannot write in {}", dir.display()))
}

pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    write_private_and_keep_open(path, contents).map(drop)
}

pub fn write_private_and_keep_open(path: &Path, contents: impl AsRef<[u8]>) -> Result<File> {
    let mut staged = stage(path)?;
    let written = staged.write_all(contents.as_ref()).and_then(|()| Ok(staged.persist(path)?));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Locks `path` for as long as the result is open, unless something else has it locked.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let failed = || format!("cannot lock {}", path.display());
    let file =
        OpenOptions::new().create(true).append(true).mode(0o600).open(path).with_context(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).with_context(failed),
    }
}

/// The wait has an end, since the holder may have been suspended.
pub fn wait_for_lock(path: &Path) -> Result<File> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        if let Some(lock) = try_lock(path)? {
            return Ok(lock);
        }
        ensure!(Instant::now() < deadline, "another command still holds {}", path.display());
        thread::sleep(LOCK_POLL);
    }
}

pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// A file that the user named, or standard input, as UTF-8 whatever byte-order mark it starts with.
pub fn open_input(path: Option<&Path>) -> Result<impl BufRead + use<>> {
    let input: Box<dyn Read> = match path.filter(|path| *path != "-") {
        Some(path) => {
            Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?)
        }
        None => Box::new(std::io::stdin()),
    };
    Ok(BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input),
    ))
}

/// The one value that a file holds, if it holds any.
pub fn read_value(path: &Path) -> Result<Option<String>> {
    Ok(read_if_present(path)?.map(|text| text.trim().to_owned()).filter(|value| !value.is_empty()))
}
