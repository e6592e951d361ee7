mod log;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use loopback_protocol::{
    Ask, HandoverReport, Holdings, Invitation, InvitationRequest, Level, Person, PersonList,
    PersonSource,
};
use serde_json::json;
use ureq::http::Method;

use crate::api::{Api, encoded, too_old_for};
use crate::clock;
use crate::home::Home;
use crate::lookup::{self, short_id};
use crate::target::Target;
use crate::terminal::{note, one_line, say, say_json, say_table, shortened};

const ROUTE: &str = "/people";

/// Invite, list and remove the people who share this inbox
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback people invite Ada          Prints a link that works once, within a week
  loopback people                     Lists them
  loopback people hand 3f9c Ada
  loopback people remove Ada --hand-to Bea
  loopback people log --csv > log.csv")]
pub struct People {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List them, each with what is theirs (the default)
    List,
    /// Make a link that signs a person in; for someone invited before, a new one
    Invite {
        /// What to call them
        #[arg(required = true)]
        name: Vec<String>,
        /// read, edit or admin [default: the one that they have, or else edit]
        #[arg(long, value_parser = level)]
        level: Option<Level>,
    },
    /// End a person's tokens, devices, channels and standing answers, at once
    Remove {
        /// Their name or id
        person: String,
        /// Who gets their open asks
        #[arg(long, value_name = "PERSON")]
        hand_to: Option<String>,
        /// Only say what would go
        #[arg(long)]
        dry_run: bool,
    },
    /// Let a removed person in again by their own token or login
    Restore {
        /// Their name or id
        person: String,
    },
    /// Hand an ask to another person, who is notified
    Hand {
        /// The ask's id, or the start of it
        ask: String,
        /// Their name or id
        person: String,
    },
    /// Print who was given or lost access, and who decided what
    Log(log::Log),
}

impl People {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let api = Target::from_environment(home)?.api()?;
        let people = api.get::<PersonList>(ROUTE).map_err(too_old_for("people"))?.items;
        match self.action.unwrap_or(Action::List) {
            Action::List if self.json => say_json(&people)?,
            Action::List => list(&people),
            Action::Invite { name, level } => {
                invite(&api, &InvitationRequest { name: name.join(" "), level }, self.json)?;
            }
            Action::Remove { person, hand_to, dry_run } => {
                let person = named(&people, &person)?;
                let heir = hand_to.map(|name| heir(&people, &name, person)).transpose()?;
                let handed = if dry_run { 0 } else { remove(&api, person, heir)? };
                if self.json {
                    say_json(&json!({ "person": person, "handed": handed }))?;
                } else {
                    tell_of_removal(&people, person, heir, dry_run);
                }
            }
            Action::Restore { person } => {
                let person = named(&people, &person)?;
                api.send(api.route(Method::POST, &format!("{}/restore", path_of(person))), ())?;
                if self.json {
                    say_json(&json!({ "id": person.id }))?;
                } else {
                    say(format_args!("{} can sign in again.", person.label()));
                }
            }
            Action::Hand { ask, person } => {
                let (id, to) = (lookup::resolve_id(&api, &ask)?, named(&people, &person)?);
                let path = format!("/asks/{}/handover", encoded(&id));
                let ask: Ask = api.post(&path, &json!({ "to": to.id }))?;
                if self.json {
                    say_json(&ask)?;
                } else {
                    say(format_args!("Handed {} to {}.", short_id(&id), to.label()));
                }
            }
            Action::Log(log) => log.print(&api, self.json)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn level(given: &str) -> Result<Level, &'static str> {
    (Level::named(given).filter(|level| *level != Level::Agent))
        .ok_or("it must be read, edit or admin")
}

fn path_of(person: &Person) -> String {
    format!("{ROUTE}/{}", encoded(&person.id))
}

/// By id, or else by name. Someone who is here goes before a removed namesake.
fn named<'a>(people: &'a [Person], given: &str) -> Result<&'a Person> {
    if let Some(person) = people.iter().find(|person| person.id == given.trim()) {
        return Ok(person);
    }
    let wanted = one_line(given).to_lowercase();
    let fits = |person: &&Person| {
        [person.label(), &person.id].iter().any(|text| one_line(text).to_lowercase() == wanted)
    };
    let mut found: Vec<_> = people.iter().filter(fits).collect();
    if found.iter().any(|person| person.removed_at.is_none()) {
        found.retain(|person| person.removed_at.is_none());
    }
    match found.as_slice() {
        [person] => Ok(person),
        [] => bail!("nobody has the name or id \"{}\"; see `loopback people`", given.trim()),
        several => {
            let ids: Vec<_> = several.iter().map(|person| person.id.as_str()).collect();
            bail!("{} people have that name; give one of their ids: {}", ids.len(), ids.join(", "))
        }
    }
}

/// Checked before the removal, which cannot be undone.
fn heir<'a>(people: &'a [Person], given: &str, leaver: &Person) -> Result<&'a Person> {
    let heir = named(people, given)?;
    let can_answer =
        heir.has_joined && heir.removed_at.is_none() && heir.level != Some(Level::Read);
    if heir.id == leaver.id || !can_answer {
        bail!("{} could not answer those asks; see `loopback people`", heir.label());
    }
    Ok(heir)
}

fn invite(api: &Api, request: &InvitationRequest, as_json: bool) -> Result<()> {
    let invitation: Invitation = api.post(ROUTE, &json!(request))?;
    if as_json {
        return say_json(&invitation);
    }
    let Invitation { person, url, .. } = invitation;
    say(&url);
    let (name, level) = (person.label(), person.level.unwrap_or(Level::Edit));
    note(format_args!(
        "send that link to {name} alone; within a week it signs one browser in as them, at the {level} level"
    ));
    if ["//127.", "//localhost", "//[::1]"].iter().any(|host| url.contains(host)) {
        note(
            "its address works on this computer only; for one that they can reach, run `loopback share` or set LOOPBACK_PUBLIC_URL",
        );
    }
    Ok(())
}

/// Gives how many asks were handed on. For someone who has been removed, it does only that.
fn remove(api: &Api, person: &Person, heir: Option<&Person>) -> Result<usize> {
    api.delete(&path_of(person))?;
    let Some(heir) = heir else { return Ok(0) };
    let (path, mut handed) = (format!("{}/handover", path_of(person)), 0);
    loop {
        let report: HandoverReport = api.post(&path, &json!({ "to": heir.id }))?;
        handed += report.handed;
        if !report.more {
            return Ok(handed);
        }
    }
}

fn tell_of_removal(people: &[Person], person: &Person, heir: Option<&Person>, dry_run: bool) {
    let (name, holdings) = (person.label(), person.holdings.clone().unwrap_or_default());
    let ended = Some(ended_by_removal(&holdings)).filter(|ended| !ended.is_empty());
    let ended = ended.map(|ended| format!(", with {ended}")).unwrap_or_default();
    match (person.removed_at, dry_run) {
        (Some(_), _) => say(format_args!("{name} was removed already.")),
        (None, true) => say(format_args!("Would remove {name}{ended}.")),
        (None, false) => say(format_args!("Removed {name}{ended}.")),
    }
    match (counted(holdings.open_asks, "open ask"), heir) {
        (None, _) => {}
        (Some(asks), Some(heir)) => {
            let verb = if dry_run { "Would hand" } else { "Handed" };
            say(format_args!("{verb} their {asks} to {}.", heir.label()));
        }
        (Some(asks), None) => say(format_args!(
            "They leave {asks}. Run this again with --hand-to PERSON to hand those on."
        )),
    }
    let was_invited_by_them = |other: &&Person| {
        let inviter = other.invited_by.as_ref().filter(|_| other.id != person.id);
        other.has_joined
            && other.removed_at.is_none()
            && inviter.is_some_and(|by| by.id == person.id)
    };
    let invited: Vec<_> = people.iter().filter(was_invited_by_them).map(Person::label).collect();
    if !invited.is_empty() {
        say(format_args!("Those whom they invited keep their access: {}.", invited.join(", ")));
    }
}

fn ended_by_removal(holdings: &Holdings) -> String {
    let parts = [
        counted(holdings.devices, "device"),
        counted(holdings.tokens, "token"),
        counted(holdings.channels, "channel"),
        counted(holdings.standing_answers, "standing answer"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn counted(count: u32, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

fn list(people: &[Person]) {
    let rows = people.iter().map(|person| {
        let state = match (person.removed_at, person.has_joined, person.invitation_expires_at) {
            (Some(at), ..) => format!("removed {} ago", clock::age(at)),
            (None, false, Some(end)) => format!("invited, {} left", clock::time_until(end)),
            (None, false, None) => "invitation ended".into(),
            (None, true, _) if person.current.is_some() => "you".into(),
            (None, true, _) => "active".into(),
        };
        let source = match (person.source, &person.invited_by) {
            (PersonSource::Invitation, Some(by)) => format!("invited by {}", by.label()),
            (source, _) => source.to_string(),
        };
        let holdings = person.holdings.clone().unwrap_or_default();
        let held = Some(ended_by_removal(&holdings)).filter(|held| !held.is_empty());
        let held: Vec<_> =
            held.into_iter().chain(counted(holdings.open_asks, "open ask")).collect();
        [
            shortened(person.label(), 40),
            person.level.map(|level| level.to_string()).unwrap_or_default(),
            state,
            shortened(&source, 40),
            person.id.clone(),
            held.join(", "),
        ]
    });
    say_table(["NAME", "LEVEL", "STATE", "FROM", "ID", "HAS"], rows);
}
