use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use loopback_protocol::{Ask, BriefingPrompt, Choice, Prompt, Status};
use serde_json::{Value, json};

use super::inbox;
use crate::home::Home;
use crate::render;
use crate::target::Target;
use crate::terminal::{say, say_json};

/// Reply to an ask
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback reply                              Show the oldest ask that needs you, and prompt
  loopback reply 3f9c Yes                     Choose an option, by label or number
  loopback reply 3f9c --text 'Use eu-west'
  loopback reply 3f9c --approve --text 'Nice'
  loopback reply 3f9c --request-changes 'Add a test'
  loopback reply 3f9c --point '2=Why not cache it?' --resolve 1")]
pub struct Reply {
    /// An ask's id, or the start of one
    ask: Option<String>,
    #[command(flatten)]
    reply_options: ReplyOptions,
    /// Refuse if the thread is no longer this long, which means that you have not read all of it
    #[arg(long, value_name = "LENGTH")]
    turn: Option<usize>,
    /// Print the updated ask as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args, Default, PartialEq)]
struct ReplyOptions {
    /// Options by label or number, or the answer itself if the question has none
    #[arg(group = "outcome", value_name = "CHOICE")]
    choices: Vec<String>,
    /// An option by label or number
    #[arg(short, long = "option", group = "outcome", value_name = "CHOICE")]
    options: Vec<String>,
    /// Your own words, with an answer or an approval
    #[arg(long, visible_alias = "note", conflicts_with_all = ["request_changes", "follow_up", "dismiss", "points", "resolve"])]
    text: Option<String>,
    /// Approve a review
    #[arg(long, group = "outcome")]
    approve: bool,
    /// Send a review back
    #[arg(long, group = "outcome", value_name = "FEEDBACK")]
    request_changes: Option<String>,
    /// Ask the agent something first
    #[arg(long, group = "outcome", value_name = "QUESTION")]
    follow_up: Option<String>,
    /// Let the agent decide for itself
    #[arg(long, group = "outcome")]
    dismiss: bool,
    /// Respond to a point of a briefing
    #[arg(long = "point", value_name = "ID=TEXT", conflicts_with = "outcome")]
    points: Vec<String>,
    /// Resolve points of a briefing, or `all`
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "outcome")]
    resolve: Vec<String>,
}

impl Reply {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let api = Target::from_environment(home)?.api()?;
        let is_interactive = self.reply_options == ReplyOptions::default();
        ensure!(
            !is_interactive || io::stdin().is_terminal(),
            "say what the reply is; see `loopback reply --help`"
        );
        let id = match self.ask {
            Some(id) => id,
            None => {
                // The oldest ask may not be the one in mind, so it is never answered unseen.
                ensure!(is_interactive, "name the ask; `loopback inbox` lists them");
                inbox::summaries(&api)?
                    .into_iter()
                    .find(|ask| ask.status == Status::AwaitingHuman)
                    .context("nothing needs you")?
                    .id
            }
        };
        let ask = inbox::read(&api, &id)?;
        let reply = if is_interactive { prompt_for(&ask)? } else { self.reply_options }
            .reply(&ask.prompt)?;
        let turn = self.turn.unwrap_or(ask.thread.len());
        let updated: Ask = api.post(&format!("/asks/{}/reply?turn={turn}", ask.head.id), &reply)?;
        if self.json {
            say_json(&updated)?;
        } else if let Some(sent) = updated.thread.iter().rev().find_map(|entry| entry.human()) {
            say(format_args!(
                "Sent: {} {}",
                sent.reply.outcome(),
                render::reply(&sent.reply).join("; ")
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl ReplyOptions {
    fn reply(self, prompt: &Prompt) -> Result<Value> {
        let mut reply = match (self, prompt) {
            (Self { dismiss: true, .. }, _) => json!({ "outcome": "dismissed" }),
            (Self { follow_up: Some(question), .. }, _) => {
                json!({ "outcome": "follow_up", "question": question })
            }
            (Self { approve: true, text, .. }, _) => json!({ "outcome": "approved", "note": text }),
            (Self { request_changes: Some(feedback), .. }, _) => {
                json!({ "outcome": "changes_requested", "feedback": feedback })
            }
            (Self { choices, text: None, .. }, Prompt::Question(question))
                if question.options.is_empty() && !choices.is_empty() =>
            {
                json!({ "outcome": "answered", "selected": [], "text": choices.join(" ") })
            }
            (Self { choices, options, text, .. }, Prompt::Question(question)) => {
                let labels = choices.iter().chain(&options).map(|choice| {
                    label(&question.options, choice)
                        .with_context(|| unknown_option_message(&question.options, choice))
                });
                json!({ "outcome": "answered", "selected": labels.collect::<Result<Vec<_>>>()?, "text": text })
            }
            (_, Prompt::Review(_)) => bail!(
                "this is a review: give --approve, --request-changes, --follow-up or --dismiss"
            ),
            (Self { points, resolve, .. }, Prompt::Briefing(briefing)) => {
                response(briefing, &points, &resolve)?
            }
        };
        if let Some(fields) = reply.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Ok(reply)
    }
}

/// A label as it is written, then in any case, then by its number.
fn label<'a>(options: &'a [Choice], choice: &str) -> Option<&'a str> {
    let folded = |text: &str| text.trim().to_lowercase();
    let mut alike = options.iter().filter(|option| folded(&option.label) == folded(choice));
    let option = options
        .iter()
        .find(|option| option.label == choice)
        .or_else(|| alike.next().filter(|_| alike.next().is_none()))
        .or_else(|| options.get(choice.trim().parse::<usize>().ok()?.checked_sub(1)?));
    option.map(|option| option.label.as_str())
}

fn unknown_option_message(options: &[Choice], choice: &str) -> String {
    let labels: Vec<_> = options.iter().map(|option| &option.label).collect();
    format!("\"{choice}\" is not one of {labels:?}; for your own words, use --text")
}

fn response(briefing: &BriefingPrompt, points: &[String], resolve: &[String]) -> Result<Value> {
    ensure!(
        !points.is_empty() || !resolve.is_empty(),
        "this is a briefing: give --point, --resolve or --dismiss"
    );
    let mut resolved: Vec<_> = resolve.iter().map(|id| id.trim()).collect();
    if resolved.iter().any(|id| id.eq_ignore_ascii_case("all")) {
        resolved = briefing.points().map(|point| point.id.as_str()).collect();
    }
    let mut items = Vec::new();
    for point in points {
        let (id, text) =
            point.split_once('=').with_context(|| format!("write \"{point}\" as ID=TEXT"))?;
        let is_resolved = resolved.extract_if(.., |other| *other == id.trim()).count() > 0;
        items.push(json!({ "point": id.trim(), "text": text, "resolved": is_resolved }));
    }
    items.extend(resolved.into_iter().map(|id| json!({ "point": id, "resolved": true })));
    Ok(json!({ "outcome": "responded", "points": items }))
}

fn prompt_for(ask: &Ask) -> Result<ReplyOptions> {
    say(format_args!("{}\n", render::ask(ask)));
    ensure!(ask.head.status == Status::AwaitingHuman, "this ask does not need you now");
    let mut reply_options = ReplyOptions::default();
    match &ask.prompt {
        Prompt::Question(question) => {
            let line = read_line(if question.options.is_empty() {
                "Your answer"
            } else {
                "Numbers, a label or your own words"
            })?;
            let choices: Vec<_> =
                line.split([',', ' ']).filter(|word| !word.is_empty()).map(String::from).collect();
            if label(&question.options, &line).is_some() {
                reply_options.choices.push(line);
            } else if choices.iter().all(|choice| label(&question.options, choice).is_some()) {
                reply_options.choices = choices;
            } else {
                reply_options.text = Some(line);
            }
        }
        Prompt::Review(_) => {
            match read_line("[a]pprove, request [c]hanges, ask a [f]ollow-up or [d]ismiss")?
                .to_lowercase()
                .as_str()
            {
                "a" | "approve" => reply_options.approve = true,
                "c" | "changes" => {
                    reply_options.request_changes = Some(read_line("What should change")?)
                }
                "f" | "follow-up" => reply_options.follow_up = Some(read_line("Your question")?),
                "d" | "dismiss" => reply_options.dismiss = true,
                _ => {}
            }
        }
        Prompt::Briefing(_) => {
            while let Ok(point) = read_line("A response as ID=TEXT, or Enter to go on") {
                reply_options.points.push(point);
            }
            let resolved =
                read_line("Points to resolve (1,3 or all), or Enter for none").unwrap_or_default();
            reply_options.resolve =
                resolved.split([',', ' ']).filter(|id| !id.is_empty()).map(String::from).collect();
        }
    }
    ensure!(reply_options != ReplyOptions::default(), "nothing was sent");
    Ok(reply_options)
}

fn read_line(prompt: &str) -> Result<String> {
    write!(io::stderr(), "{prompt}: ")?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    ensure!(!line.trim().is_empty(), "nothing was sent");
    Ok(line.trim().to_owned())
}
