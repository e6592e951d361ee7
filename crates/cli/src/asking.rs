//! Raising an ask and waiting for its result, across any number of restarts.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use loopback_protocol::{AgentReply, Kind, WaitState};
use serde_json::{Map, Value, json};
use ureq::http::Method;

use crate::api::{Api, refusal_status};
use crate::secret;
use crate::target::{Target, is_transient_failure};

/// Short enough for any proxy's limit on one request.
const WAIT_SECONDS: u32 = 50;
/// A server with no room for another waiting call answers `pending` at once.
const SHORTEST_ROUND: Duration = Duration::from_secs(2);

/// An ask that has not been sent. It always has a key, so sending it twice makes one ask.
pub struct UnsentAsk {
    path: &'static str,
    body: Map<String, Value>,
}

impl UnsentAsk {
    /// `fields` is an object of the tool's arguments; nulls are left out.
    pub fn new(kind: Kind, fields: Value) -> Result<Self> {
        let path = match kind {
            Kind::Question => "/agent/questions",
            Kind::Review => "/agent/reviews",
            Kind::Briefing => "/agent/briefings",
        };
        let unsent_ask = Self { path, body: Map::new() };
        Ok(unsent_ask.with(json!({ "key": secret::random()?, "waitSeconds": 0 })).with(fields))
    }

    pub fn with(mut self, fields: Value) -> Self {
        if let Value::Object(fields) = fields {
            self.body.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self
    }

    /// Opens the ask without waiting, trying for as long as `patience` if the server does not answer.
    pub fn send(self, target: &Target, patience: Duration) -> Result<AgentReply> {
        let body = Value::Object(self.body);
        target.retry_until_answered(Some(Instant::now() + patience), |api| {
            api.send_json(Method::PUT, self.path, &body)
        })
    }
}

/// Waits until `result` is no longer pending. `deadline` bounds only the wait for an absent server.
pub fn wait(
    target: &Target,
    mut result: AgentReply,
    deadline: Option<Instant>,
) -> Result<AgentReply> {
    let body = json!({ "askIds": [result.ask_id], "waitSeconds": WAIT_SECONDS });
    // The ask is known to be there, so whatever answers in the server's place is a proxy that has lost it.
    let collect = |api: &Api| {
        api.post("/agent/waits", &body).map_err(|error| match refusal_status(&error) {
            None if !is_transient_failure(&error) => api.unreachable(error),
            _ => error,
        })
    };
    let mut next_round = Instant::now();
    while result.state == WaitState::Pending {
        thread::sleep(next_round.saturating_duration_since(Instant::now()));
        next_round = Instant::now() + SHORTEST_ROUND;
        result = target.retry_until_answered(deadline, collect)?;
    }
    Ok(result)
}

pub fn withdraw(target: &Target, ask_id: &str, reason: &str) -> Result<AgentReply> {
    target.running_api()?.post("/agent/withdrawals", &json!({ "askId": ask_id, "reason": reason }))
}

/// The folder name of the repository's main checkout, so that its worktrees are one project; else `dir`'s own name.
pub fn project_of(dir: &Path) -> String {
    let git = Command::new("git")
        .args(["rev-parse", "--path-format=absolute", "--git-common-dir"])
        .current_dir(dir)
        .stdin(Stdio::null())
        .output();
    let common = git.ok().filter(|git| git.status.success());
    let common = common.map(|git| PathBuf::from(String::from_utf8_lossy(&git.stdout).trim_end()));
    let checkout = common
        .as_deref()
        .map_or(Some(dir), |git| if git.ends_with(".git") { git.parent() } else { Some(git) });
    checkout
        .and_then(Path::file_name)
        .map_or("/".to_owned(), |name| name.to_string_lossy().into_owned())
}
