use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use loopback_protocol::limits::CONTENT_BYTES_MAX;
use loopback_protocol::{AgentReply, Block, Kind, Outcome, Reply, WaitState};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::inbox::resolve_id;
use crate::asking::{self, UnsentAsk};
use crate::home::Home;
use crate::target::Target;
use crate::terminal::{note, say, say_json};
use crate::{files, render};

/// Long enough to ride out a restart, short enough to report a wrong address.
const OPENING_TIMEOUT: Duration = Duration::from_secs(10);
const EXIT_CODES: &str = "\
Exit codes:
  0 answered or approved   3 changes requested   6 expired      9 abandoned
  1 failed                 4 dismissed           7 withdrawn
  2 wrong usage            5 asked a follow-up   8 superseded";

/// Ask a question and wait for the answer
#[derive(Args)]
#[command(after_help = format!("\
Examples:
  loopback ask 'Which region?'
  [ \"$(loopback ask 'Deploy?' --option Yes --option No)\" = Yes ] && ./deploy

Prints the chosen labels, a line each, then any words. Every answer exits 0, \"No\" too.

{EXIT_CODES}"))]
pub struct Ask {
    /// The question, in Markdown
    question: String,
    /// A choice to offer; give two to six
    #[arg(short, long = "option", value_name = "LABEL")]
    options: Vec<String>,
    /// Let the person choose several
    #[arg(long, requires = "options")]
    multiple: bool,
    /// Background for the question, in Markdown
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    #[command(flatten)]
    waiting: WaitOptions,
}

/// Have a diff or a document reviewed, and wait for the verdict
#[derive(Args)]
#[command(after_help = format!("\
Examples:
  git diff | loopback review --title 'Fix the retry loop' && git commit -a
  loopback review --title 'Migration plan' plan.md schema.sql

Prints the outcome, then the person's words and comments.

{EXIT_CODES}"))]
pub struct Review {
    /// Diffs, Markdown or code [default: standard input]
    files: Vec<PathBuf>,
    /// What the review is called in the inbox
    #[arg(short, long)]
    title: String,
    /// What to look for, in Markdown
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// The id of the review that this one replaces
    #[arg(long, value_name = "ASK")]
    revises: Option<String>,
    #[command(flatten)]
    waiting: WaitOptions,
}

#[derive(Args)]
struct WaitOptions {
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

impl Ask {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let options: Vec<_> = self.options.iter().map(|label| json!({ "label": label })).collect();
        let fields = json!({ "question": self.question, "options": options, "multiple": self.multiple, "context": self.context });
        self.waiting.run(home, UnsentAsk::new(Kind::Question, fields)?)
    }
}

impl Review {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let content = if self.files.is_empty() {
            ensure!(
                !std::io::stdin().is_terminal(),
                "pipe in what is to be reviewed, or name its files"
            );
            vec![read_block(None)?]
        } else {
            self.files
                .iter()
                .map(|path| read_block(Some(path.as_path()).filter(|path| *path != "-")))
                .collect::<Result<_>>()?
        };
        let resolve = |ask: String| resolve_id(&Target::from_environment(home)?.api()?, &ask);
        let revises = self.revises.filter(|ask| !ask.trim().is_empty()).map(resolve).transpose()?;
        let fields = json!({ "title": self.title, "summary": self.summary, "revises": revises, "content": content });
        self.waiting.run(home, UnsentAsk::new(Kind::Review, fields)?)
    }
}

impl WaitOptions {
    fn run(self, home: &Home, unsent_ask: UnsentAsk) -> Result<ExitCode> {
        let target = Target::from_environment(home)?;
        target.api()?;
        let project = match self.project {
            Some(project) => project,
            None => asking::project_of(&std::env::current_dir()?),
        };
        let unsent_ask = unsent_ask.with(json!({ "project": project, "agent": self.agent, "key": self.key, "expiresInSeconds": self.timeout }));
        // With a key, a later run can pick the ask up again. Without one, nobody would ever read its answer.
        let signals = self.key.is_none().then(|| Signals::new(interruptions())).transpose()?;
        let opened = unsent_ask.send(&target, OPENING_TIMEOUT)?;
        if let Some(signals) = signals {
            withdraw_on(signals, target.clone(), opened.ask_id.clone());
        }
        if opened.state == WaitState::Pending {
            note(format_args!("waiting for a reply at {}", opened.url));
        }
        let deadline = self
            .timeout
            .map(|seconds| Instant::now() + Duration::from_secs(seconds.into()) + OPENING_TIMEOUT);
        let result = asking::wait(&target, opened, deadline)?;
        // An interruption that is withdrawing the ask holds this, and decides the exit code.
        let _output = std::io::stdout().lock();

        if self.json {
            say_json(&result)?
        } else {
            print(&result)
        }
        if let Some(Reply::FollowUp { .. }) = result.reply {
            asking::withdraw(
                &target,
                &result.ask_id,
                "A script asked this. It printed your question, but cannot answer it.",
            )?;
        }
        Ok(exit_code(&result).into())
    }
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
fn print(result: &AgentReply) {
    let Some(reply) = &result.reply else { return say(result.state) };
    if result.redelivered == Some(true) {
        note("this is the earlier decision on that ask");
    }
    if reply.outcome() != Outcome::Answered {
        say(reply.outcome());
    }
    render::reply(reply).iter().for_each(say);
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

fn read_block(path: Option<&Path>) -> Result<Block> {
    let filename = path.map(|path| path.display().to_string());
    let name = filename.as_deref().unwrap_or("standard input");
    let mut bytes = Vec::new();
    files::open_input(path)?.take(CONTENT_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= CONTENT_BYTES_MAX,
        "{name} is over {} KiB; have it reviewed in parts",
        CONTENT_BYTES_MAX / 1024
    );
    ensure!(!bytes.contains(&0), "{name} is not text");
    if str::from_utf8(&bytes).is_err() {
        note(format_args!("{name} is not all UTF-8; the other bytes show as \u{fffd}"));
    }
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    // As `git diff --color` writes it.
    if text.starts_with("\x1b[") {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    ensure!(!text.trim().is_empty(), "{name} is empty, so there is nothing to review");

    let extension =
        path.and_then(Path::extension).map(|extension| extension.to_string_lossy().to_lowercase());
    Ok(match extension.as_deref() {
        Some("md" | "markdown") => Block::Markdown { text },
        None | Some("diff" | "patch" | "txt") if is_diff(&text) => {
            Block::Diff { diff: text, filename: None }
        }
        None if path.is_none() => Block::Markdown { text },
        _ => Block::Code { code: text, language: extension, filename },
    })
}

/// A diff that a document only quotes, in a fence, does not make it one.
fn is_diff(text: &str) -> bool {
    let mut unfenced = text.lines().take_while(|line| !line.starts_with("```"));
    unfenced.any(|line| line.starts_with("diff --") || line.starts_with("@@ -"))
}
