use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use loopback_protocol::{Ask, Changes, Status, Summary};

use crate::api::{Api, encoded};
use crate::home::Home;
use crate::render;
use crate::target::Target;
use crate::terminal::{one_line, say, say_json, say_table, shortened};

const ID_LENGTH: usize = 36;
const SHORT_ID_LENGTH: usize = 8;

/// List the open asks, or read one
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback inbox
  loopback inbox 3f9c1b2a
  loopback inbox --all --json")]
pub struct Inbox {
    /// An ask's id, or the start of one
    ask: Option<String>,
    /// Also list the latest closed asks
    #[arg(long, conflicts_with = "ask")]
    all: bool,
    /// Only this project's
    #[arg(long, conflicts_with = "ask")]
    project: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Inbox {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let api = Target::from_environment(home)?.api()?;
        if let Some(id) = &self.ask {
            let ask = read(&api, id)?;
            if self.json {
                say_json(&ask)?
            } else {
                say(render::ask(&ask))
            }
            return Ok(ExitCode::SUCCESS);
        }
        let mut asks = summaries(&api)?;
        asks.retain(|ask| self.all || ask.status != Status::Closed);
        if let Some(wanted) = &self.project {
            asks.retain(|ask| {
                ask.project
                    .as_ref()
                    .is_some_and(|project| project.to_lowercase() == wanted.trim().to_lowercase())
            });
        }
        if self.json {
            say_json(&asks)?;
        } else if asks.is_empty() {
            say("Nothing needs you.");
        } else {
            say_table(["ID", "KIND", "STATE", "PROJECT", "TITLE"], asks.into_iter().map(row));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Every open ask and the latest closed ones, oldest first.
pub fn summaries(api: &Api) -> Result<Vec<Summary>> {
    let mut asks = BTreeMap::new();
    let mut path = "/changes".to_owned();
    loop {
        let changes: Changes = api.get(&path)?;
        asks.extend(changes.asks.into_iter().map(|ask| ((ask.created_at, ask.id.clone()), ask)));
        if !changes.more {
            return Ok(asks.into_values().collect());
        }
        path = format!("/changes?since={}", encoded(&changes.cursor));
    }
}

pub fn read(api: &Api, given: &str) -> Result<Ask> {
    api.get(&format!("/asks/{}", encoded(&resolve_id(api, given)?)))
}

/// The id that `given` names: a whole id, the start of a listed one, or a link to the ask.
pub fn resolve_id(api: &Api, given: &str) -> Result<String> {
    let link = given.trim().split(['#', '?']).next().unwrap_or_default();
    let start = link.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
    if start.len() == ID_LENGTH {
        return Ok(start);
    }
    let mut matches =
        summaries(api)?.into_iter().filter(|ask| !start.is_empty() && ask.id.starts_with(&start));
    match (matches.next(), matches.next()) {
        (Some(ask), None) => Ok(ask.id),
        (Some(one), Some(other)) => {
            bail!("\"{start}\" could be {} or {}; give more of the id", one.id, other.id)
        }
        _ => bail!(
            "no open or recent ask has an id that starts with \"{start}\"; see `loopback inbox --all`"
        ),
    }
}

fn row(ask: Summary) -> [String; 5] {
    let state = match ask.status {
        Status::AwaitingHuman => "needs you",
        Status::AwaitingAgent => "with agent",
        Status::Closed => ask
            .closed_reason
            .map(|reason| reason.as_str())
            .or(ask.outcome.map(|outcome| outcome.as_str()))
            .unwrap_or("closed"),
    };
    let id = ask.id.chars().take(SHORT_ID_LENGTH).collect();
    [
        id,
        ask.kind.to_string(),
        state.to_owned(),
        shortened(&ask.project.unwrap_or_default(), 24),
        shortened(&one_line(&ask.title), 80),
    ]
}
