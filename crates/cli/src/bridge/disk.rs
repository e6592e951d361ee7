//! A tool call's work on the disk: showing what its blocks name, and checking it again after an approval.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use loopback_disk::Scope;
use loopback_protocol::{Block, Code, Problem};
use serde_json::Value;

use super::Bridge;
use super::agent::Agent;
use super::blocks::Arguments;
use crate::api::{Cancellation, as_problem, refusal_status};
use crate::references::approval::{self, Finding};
use crate::references::{self, Connection, TakesNoFiles};
use crate::target::is_transient_failure;

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
/// The person's verdict is not held up for long just to name the files that changed.
const NAMING_PATIENCE: Duration = Duration::from_secs(10);
const WITHOUT_REFERENCES: &str =
    "Send the output of `git diff` in a `diff` block, or the text in a `markdown` or `code` block";

pub struct Disk<'a> {
    agent: &'a Agent,
    cancellation: &'a Cancellation,
    scope: Scope,
}

impl Bridge {
    pub(super) fn disk<'a>(&self, agent: &'a Agent, cancellation: &'a Cancellation) -> Disk<'a> {
        let plans = self.adapter().and_then(|adapter| adapter.plans?().ok());
        let scope =
            references::agent_scope(&self.target.home, &self.place.folder, plans.as_deref());
        let watched = cancellation.clone();
        Disk { agent, cancellation, scope: scope.until(move || watched.is_cancelled()) }
    }
}

impl Disk<'_> {
    /// The arguments to make the call with, or a refusal for the model.
    pub fn show(&self, mut arguments: Arguments) -> Result<Result<Value, Problem>> {
        let error =
            match references::attach(&self.connection(None), &self.scope, arguments.blocks()) {
                Ok(()) => return arguments.to_json().map(Ok),
                Err(error) => error,
            };
        if is_transient_failure(&error) || refusal_status(&error) == Some(401) {
            return Err(error);
        }
        let refuse = |why| Problem::new(Code::ContentInvalid, format!("Nothing was shown: {why}."));
        Ok(Err(match error.downcast_ref::<TakesNoFiles>() {
            Some(cause) => refuse(format!("{cause}. {WITHOUT_REFERENCES}")),
            None => as_problem(&error).unwrap_or_else(|| refuse(format!("{error:#}"))),
        }))
    }

    pub fn check(&self, ask_id: &str, approved: &[Block]) -> Finding {
        approval::check(&self.connection(Some(NAMING_PATIENCE)), &self.scope, ask_id, approved)
    }

    fn connection(&self, patience: Option<Duration>) -> Connection<'_> {
        Connection { target: &self.agent.target, cancellation: self.cancellation, patience }
    }
}

/// Calls `report` now and then while `work` runs, so that the client does not give up on the call.
pub fn with_progress<T: Send>(
    work: impl FnOnce() -> T + Send,
    mut report: impl FnMut(),
) -> Result<T> {
    let (done, outcome) = mpsc::channel();
    thread::scope(|threads| {
        threads.spawn(move || done.send(work()).is_ok());
        loop {
            match outcome.recv_timeout(PROGRESS_EVERY) {
                Err(RecvTimeoutError::Timeout) => report(),
                ended => return ended.map_err(|_| anyhow!("reading the disk failed")),
            }
        }
    })
}
