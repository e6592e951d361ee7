//! Opening a path without following any link in it, so that none put there after a check can lead elsewhere.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, fstat, openat, readlinkat, statat};
use rustix::io::Errno;

/// Needs no right to list the folder.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;
const UNFOLLOWED: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

pub enum Found {
    File(File),
    /// With its target.
    Link(Vec<u8>),
    Folder,
    /// A pipe, a socket or a device, which is not opened.
    Special,
    /// Also when the way there is through a link.
    Nothing,
}

#[derive(Default)]
pub struct Opener {
    last_folder: Option<(PathBuf, OwnedFd)>,
}

impl Opener {
    pub fn open(&mut self, path: &Path) -> Result<Found> {
        match self.find(path) {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(Found::Nothing),
            found => found.with_context(|| format!("cannot read {}", path.display())),
        }
    }

    fn find(&mut self, path: &Path) -> Result<Found, Errno> {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else {
            return Ok(Found::Folder);
        };
        let known = self.last_folder.take().filter(|(last, _)| last == parent);
        let entered =
            known.map_or_else(|| Ok((parent.to_owned(), enter(parent)?)), Ok::<_, Errno>)?;
        let folder = &self.last_folder.insert(entered).1;
        Ok(
            match FileType::from_raw_mode(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode)
            {
                FileType::Directory => Found::Folder,
                FileType::Symlink => {
                    Found::Link(readlinkat(folder, name, Vec::new())?.into_bytes())
                }
                FileType::RegularFile => {
                    let flags = UNFOLLOWED | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
                    let file = openat(folder, name, flags, Mode::empty())?;
                    match FileType::from_raw_mode(fstat(&file)?.st_mode) {
                        FileType::RegularFile => Found::File(file.into()),
                        _ => Found::Special,
                    }
                }
                _ => Found::Special,
            },
        )
    }
}

fn enter(folder: &Path) -> Result<OwnedFd, Errno> {
    let flags = UNFOLLOWED | OFlags::DIRECTORY | PASS_THROUGH;
    let root = openat(CWD, "/", flags, Mode::empty())?;
    folder.iter().skip(1).try_fold(root, |above, name| openat(above, name, flags, Mode::empty()))
}
