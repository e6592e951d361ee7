//! Starting a server that outlives the command that wanted it.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, bail};

use super::bundle::program;
use super::control::{POLL, find};
use super::{Options, Status};
use crate::home::Home;

const LARGEST_LOG: u64 = 8 * 1024 * 1024;

pub fn ensure_running(home: &Home) -> Result<Status> {
    find(home)?.map_or_else(|| start_detached(home, &Options::default()), Ok)
}

/// Returns once a server for `home` is serving, whether it is this one or one that another command started meanwhile.
pub fn start_detached(home: &Home, options: &Options) -> Result<Status> {
    let mut log = open_log(home)?;
    let log_start = log.seek(SeekFrom::End(0))?;
    let mut child = Command::new(program()?)
        .args(["start", "--foreground", "--detached", "--data"])
        .arg(&home.dir)
        .args(options.arguments())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()
        .context("cannot start the server")?;
    loop {
        let ended = child.try_wait()?.is_some();
        match find(home)? {
            // A child that lost the race must be gone first, or it would take over when the winner stops.
            Some(status) if ended || status.pid == child.id() => {
                thread::spawn(move || child.wait());
                return Ok(status);
            }
            None if ended => {
                let mut said = Vec::new();
                log.seek(SeekFrom::Start(log_start))?;
                log.read_to_end(&mut said)?;
                bail!("the server did not start:\n{}", String::from_utf8_lossy(&said).trim_end());
            }
            _ => thread::sleep(POLL),
        }
    }
}

fn open_log(home: &Home) -> Result<File> {
    home.create()?;
    let path = home.log();
    if fs::metadata(&path).is_ok_and(|log| log.len() > LARGEST_LOG) {
        let _ = fs::rename(&path, path.with_extension("log.old"));
    }
    let log = OpenOptions::new().create(true).read(true).append(true).mode(0o600).open(&path);
    log.with_context(|| format!("cannot open {}", path.display()))
}
