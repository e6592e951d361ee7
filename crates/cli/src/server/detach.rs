//! Starting a server that outlives the command that wanted it.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, bail};

use super::bundle::program;
use super::control::{POLL, find};
use super::last_start::LastStart;
use super::{Options, Status};
use crate::home::Home;
use crate::store;

const LARGEST_LOG: u64 = 8 * 1024 * 1024;

/// Starts a server if there is none. One that crashed comes back with the options and settings that it had.
pub fn ensure_running(home: &Home) -> Result<Status> {
    if let Some(status) = find(home)? {
        return Ok(status);
    }
    let mut command = Command::new(program()?);
    let Some(crashed) = LastStart::of_crashed_server(home) else {
        return run_detached(command, home, &Options::default());
    };
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"LOOPBACK_") && name != "LOOPBACK_HOME" {
            command.env_remove(name);
        }
    }
    command.envs(crashed.variables()?);
    run_detached(command, home, &crashed.options)
}

/// Returns once a server for `home` is serving, whether it is this one or one that another command started meanwhile.
pub fn start_detached(home: &Home, options: &Options) -> Result<Status> {
    run_detached(Command::new(program()?), home, options)
}

fn run_detached(mut command: Command, home: &Home, options: &Options) -> Result<Status> {
    let mut log = open_log(home)?;
    let log_start = log.seek(SeekFrom::End(0))?;
    let mut child = command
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
                // On a full disk the log has not been told why.
                store::disk::check_write(home).context("the server did not start")?;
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
