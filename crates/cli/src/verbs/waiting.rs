//! What `ask` and `review` share: opening the ask, waiting for it, and telling a script how it ended.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use loopback_protocol::{AgentReply, Block, Outcome, Reply, WaitState};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::api::Cancellation;
use crate::asking::{self, UnsentAsk};
use crate::references::{self, Connection, approval};
use crate::render;
use crate::target::Target;
use crate::terminal::{note, say, say_json};

/// Long enough to ride out a restart, short enough to report a wrong address.
pub const OPENING_TIMEOUT: Duration = Duration::from_secs(10);
pub const EXIT_CODES: &str = "\
Exit codes:
  0 answered or approved   3 changes requested   6 expired      9 abandoned
  1 failed                 4 dismissed           7 withdrawn
  2 wrong usage            5 asked a follow-up   8 superseded";
pub const APPROVAL_OUTDATED: u8 = 10;

#[derive(Args)]
pub struct WaitOptions {
    /// Let the ask expire after this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Make a second run with this key get the first run's ask and answer
    #[arg(long)]
    key: Option<String>,
    /// The project to file it under [default: the repository's or the folder's name]
    #[arg(long)]
    project: Option<String>,
    /// Which job or branch is asking
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

impl WaitOptions {
    /// `shown` are the blocks of a review.
    pub fn run(self, target: &Target, unsent_ask: UnsentAsk, shown: &[Block]) -> Result<ExitCode> {
        target.api()?;
        let project = match self.project {
            Some(project) => project,
            None => asking::project_of(&std::env::current_dir()?),
        };
        let unsent_ask = unsent_ask.with(json!({ "project": project, "agent": self.agent, "key": self.key, "expiresInSeconds": self.timeout }));
        // With a key, a later run can pick the ask up again. Without one, nobody would ever read its answer.
        let signals = self.key.is_none().then(|| Signals::new(interruptions())).transpose()?;
        let opened = unsent_ask.send(target, OPENING_TIMEOUT)?;
        if let Some(signals) = signals {
            withdraw_on(signals, target.clone(), opened.ask_id.clone());
        }
        if opened.state == WaitState::Pending {
            note(format_args!("waiting for a reply at {}", opened.url));
        }
        let deadline = self
            .timeout
            .map(|seconds| Instant::now() + Duration::from_secs(seconds.into()) + OPENING_TIMEOUT);
        let mut result = asking::wait(target, opened, deadline)?;
        let is_outdated = check_approval(target, &mut result, shown)?;
        // An interruption that is withdrawing the ask holds this, and decides the exit code.
        let _output = std::io::stdout().lock();

        if self.json {
            say_json(&result)?
        } else {
            print(&result, shown)
        }
        if let Some(Reply::FollowUp { .. }) = result.reply {
            asking::withdraw(
                target,
                &result.ask_id,
                "A script asked this. It printed your question, but cannot answer it.",
            )?;
        }
        Ok(if is_outdated { APPROVAL_OUTDATED } else { exit_code(&result) }.into())
    }
}

/// Says if what was approved is no longer on the disk. True if a script must not go on: it would commit the changes
/// as they are now, whereas a named file may be one that is meant to grow, such as a log.
fn check_approval(target: &Target, result: &mut AgentReply, shown: &[Block]) -> Result<bool> {
    let is_approval = matches!(result.reply, Some(Reply::Approved { .. }));
    if !is_approval || !shown.iter().any(Block::is_reference) {
        return Ok(false);
    }
    let cancellation = &Cancellation::default();
    let connection = Connection { target, cancellation, patience: Some(OPENING_TIMEOUT) };
    let scope = references::person_scope(&target.home)?;
    let finding = approval::check(&connection, &scope, &result.ask_id, shown);
    result.files_changed = finding.files_changed();
    result.message = finding.message(&result.ask_id, &result.message);
    if result.files_changed == Some(false) {
        return Ok(false);
    }
    note(finding.words());
    Ok(shown.iter().any(|block| matches!(block, Block::Changes { .. })))
}

/// A hang-up counts only at a terminal. `nohup` takes the terminal away, and means it to be ignored.
fn interruptions() -> impl Iterator<Item = i32> {
    [SIGINT, SIGTERM].into_iter().chain(std::io::stderr().is_terminal().then_some(SIGHUP))
}

fn withdraw_on(mut signals: Signals, target: Target, ask_id: String) {
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        let _output = std::io::stdout().lock();
        if let Err(error) =
            asking::withdraw(&target, &ask_id, "The script that asked was interrupted.")
        {
            note(format_args!("the ask is still open: {error:#}"));
        }
        std::process::exit(128 + signal);
    });
}

/// Only an answer is printed bare, so that no other outcome's words can pass for a choice.
fn print(result: &AgentReply, shown: &[Block]) {
    let Some(reply) = &result.reply else { return say(result.state) };
    if result.redelivered == Some(true) {
        note("this is the earlier decision on that ask");
    }
    if reply.outcome() != Outcome::Answered {
        say(reply.outcome());
    }
    render::reply_on(reply, shown).iter().for_each(say);
}

fn exit_code(result: &AgentReply) -> u8 {
    match (result.reply.as_ref().map(Reply::outcome), result.state) {
        (Some(Outcome::Answered | Outcome::Approved), _) => 0,
        (Some(Outcome::ChangesRequested), _) => 3,
        (Some(Outcome::Dismissed), _) => 4,
        (Some(Outcome::FollowUp), _) => 5,
        (None, WaitState::Expired) => 6,
        (None, WaitState::Withdrawn) => 7,
        (None, WaitState::Superseded) => 8,
        (None, WaitState::Abandoned) => 9,
        _ => 1,
    }
}
