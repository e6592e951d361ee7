mod dialects;
mod input;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use loopback_protocol::{Block, Kind};
use serde_json::json;

use super::inbox::resolve_id;
use super::waiting::{APPROVAL_OUTDATED, EXIT_CODES, OPENING_TIMEOUT, WaitOptions};
use crate::api::Cancellation;
use crate::asking::UnsentAsk;
use crate::home::Home;
use crate::references::{self, Connection, TakesNoFiles};
use crate::target::Target;
use crate::terminal::shortened;

const DEFAULT_TITLE_CHARS_MAX: usize = 100;

/// Have your changes, a diff or files reviewed, and wait for the verdict
#[derive(Args)]
#[command(after_help = format!("\
Examples:
  loopback review --title 'Fix the retry loop' && git add -A && git commit
  loopback review --base main...HEAD --path src
  loopback review plan.md schema.sql screen.png
  git diff --staged | loopback review

Prints the outcome, then the person's words and comments.

{EXIT_CODES}
 {APPROVAL_OUTDATED} approved, but the changes are no longer those that were shown"))]
pub struct Review {
    /// Markdown, code, images or diffs [default: what is piped in, or else the working tree's changes]
    files: Vec<PathBuf>,
    /// Show the working tree's changes since this commit, or a range: A..B or A...B
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
    /// Show the changes in only this file or folder; may be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// What the review is called in the inbox [default: what it shows]
    #[arg(short, long)]
    title: Option<String>,
    /// What to look for, in Markdown
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// The id of the review that this one replaces
    #[arg(long, value_name = "ASK")]
    revises: Option<String>,
    #[command(flatten)]
    waiting: WaitOptions,
}

impl Review {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let (mut content, target) = (self.content()?, Target::from_environment(home)?);
        let title = self.title.unwrap_or_else(|| default_title(&content));
        let resolve = |ask: String| resolve_id(&target.api()?, &ask);
        let revises = self.revises.filter(|ask| !ask.trim().is_empty()).map(resolve).transpose()?;
        attach_or_inline(&target, &mut content)?;
        let fields = json!({ "title": title, "summary": self.summary, "revises": revises, "content": content });
        self.waiting.run(&target, UnsentAsk::new(Kind::Review, fields)?, &content)
    }

    fn content(&self) -> Result<Vec<Block>> {
        let paths = Some(self.paths.clone()).filter(|paths| !paths.is_empty());
        let names_changes = self.base.is_some() || paths.is_some();
        let changes = Block::Changes { base: self.base.clone(), paths, snapshot: None };
        if !names_changes && self.files.is_empty() {
            return Ok(vec![input::piped()?.unwrap_or(changes)]);
        }
        let files = self.files.iter().map(|path| input::named(path));
        names_changes.then_some(Ok(changes)).into_iter().chain(files).collect()
    }
}

/// A server that takes no files from the disk still takes their text.
fn attach_or_inline(target: &Target, content: &mut [Block]) -> Result<()> {
    let cancellation = &Cancellation::default();
    let connection = Connection { target, cancellation, patience: Some(OPENING_TIMEOUT) };
    let scope = references::person_scope(&target.home)?;
    let refusal = match references::attach(&connection, &scope, content.iter_mut()) {
        Err(error) if error.is::<TakesNoFiles>() => error.to_string(),
        outcome => return outcome,
    };
    for block in content {
        match block {
            Block::File { path, .. } => {
                *block = input::inline(path.as_ref()).with_context(|| refusal.clone())?;
            }
            Block::Changes { .. } => anyhow::bail!("{refusal}, so pipe `git diff` in"),
            _ => {}
        }
    }
    Ok(())
}

fn default_title(content: &[Block]) -> String {
    let names = content.iter().map(|block| match block {
        Block::Changes { base: Some(range), .. } if range.contains("..") => {
            format!("Changes in {range}")
        }
        Block::Changes { base: Some(base), .. } => format!("Changes since {base}"),
        Block::Changes { .. } => "Uncommitted changes".to_owned(),
        Block::File { path: name, .. } | Block::Code { filename: Some(name), .. } => name.clone(),
        Block::Diff { .. } => "A diff".to_owned(),
        _ => "A document".to_owned(),
    });
    shortened(&Vec::from_iter(names).join(", "), DEFAULT_TITLE_CHARS_MAX)
}
