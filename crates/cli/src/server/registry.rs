//! The data folders of this user's running servers, for `loopback list`. An entry is a hint; the server's proof decides.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::Result;

use super::{Status, find};
use crate::home::Home;
use crate::{files, secret, terminal};

pub fn add(home: &Home) -> Result<()> {
    Home::locate(None)?.create()?;
    files::create_private_dir(&dir()?)?;
    remove(home);
    Ok(symlink(&home.dir, entry(home)?)?)
}

pub fn remove(home: &Home) {
    let _ = entry(home).map(fs::remove_file);
}

/// The servers that answer. Entries of those that have gone are dropped.
pub fn running() -> Result<Vec<Status>> {
    let mut servers = Vec::new();
    for entry in fs::read_dir(dir()?).into_iter().flatten().flatten() {
        let Ok(dir) = fs::read_link(entry.path()) else { continue };
        let home = Home { dir };
        match find(&home) {
            Ok(Some(status)) => servers.push(status),
            Ok(None) => remove(&home),
            Err(error) => terminal::note(format_args!("{error:#}")),
        }
    }
    servers.sort_by(|one, other| one.data.cmp(&other.data));
    Ok(servers)
}

fn dir() -> Result<PathBuf> {
    Ok(Home::locate(None)?.dir.join("servers"))
}

fn entry(home: &Home) -> Result<PathBuf> {
    Ok(dir()?.join(secret::short_digest(home.dir.as_os_str().as_bytes())))
}
