//! Reasons for a server to stop by itself. Each function blocks until its reason holds.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use loopback_protocol::Activity;
use serde::{Deserialize, Serialize};

use crate::api::Api;

const OWNER_POLL: Duration = Duration::from_millis(500);
const LONGEST_IDLE_POLL: Duration = Duration::from_secs(15);

/// A process, told apart from a later one with the same pid.
#[derive(Clone, Deserialize, Serialize)]
pub struct OwnerProcess {
    pid: i32,
    identity: String,
}

impl OwnerProcess {
    pub fn new(pid: i32) -> Result<Self> {
        Ok(Self {
            pid,
            identity: identity(pid)
                .with_context(|| format!("--owner-pid {pid} is not a running process"))?,
        })
    }

    pub fn is_running(&self) -> bool {
        identity(self.pid).as_ref() == Some(&self.identity)
    }

    pub fn wait_until_gone(&self) {
        while self.is_running() {
            thread::sleep(OWNER_POLL);
        }
    }
}

/// When the process started, unless it has ended.
#[cfg(target_os = "linux")]
fn identity(pid: i32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // After the name in brackets come the state and, 19 fields on, the start time.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.nth(18).map(String::from)
}

#[cfg(not(target_os = "linux"))]
fn identity(pid: i32) -> Option<String> {
    let output = std::process::Command::new("ps")
        .args(["-o", "lstart=", "-p", &pid.to_string()])
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn wait_until_idle(admin: &Api, limit: Duration) {
    let mut quiet_since = Instant::now();
    while quiet_since.elapsed() < limit {
        thread::sleep(LONGEST_IDLE_POLL.min(limit / 4));
        // A server that cannot say is not known to be idle.
        if !matches!(admin.get("/activity"), Ok(Activity { pages: 0, waits: 0 })) {
            quiet_since = Instant::now();
        }
    }
}
