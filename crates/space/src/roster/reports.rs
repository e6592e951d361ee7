//! Taking in what a bridge says of its agent.

use loopback_domain::{AgentRecord, ENDED_RUNS_KEPT, Error};
use loopback_protocol::{
    Agent, AgentReport, AgentState, Code, EndedRun, Problem, agent_id,
    limits::{AGENTS_MAX, LAST_WORDS_CHARS_MAX},
};

use super::{forget, presence, save, save_and_announce};
use crate::{
    Caller, Result,
    bridge::{acknowledging, link},
    notify::stops,
    transaction::Transaction,
};

const LABEL_CHARS_MAX: usize = 80;
const LONG_LABEL_CHARS_MAX: usize = 500;
const NEIGHBOURS_MAX: usize = 200;

/// How a report arrived.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    Socket,
    Poll,
    /// With a move, which a later sync may have overtaken. So it only registers.
    Call,
}

/// Gives the agent as it now stands.
pub fn take(
    tx: &mut Transaction,
    caller: &Caller,
    report: &AgentReport,
    contact: Contact,
) -> Result<AgentRecord> {
    let id =
        caller.agent_id.as_deref().ok_or_else(|| Problem::defect("a bridge without an agent"))?;
    let (stored, run) = (tx.db.agents().by_id(id)?, label(&report.run));
    match &stored {
        Some(record) if record.agent.person.id != caller.actor.id => {
            return Err(Problem::new(
                Code::Forbidden,
                "This `Loopback-Agent-Key` is that of another person's agent.",
            ));
        }
        Some(record) if record.ended_runs.contains(&run) => {
            return Err(Error::AgentEnded.into());
        }
        _ => {}
    }
    let mut reported = as_reported(tx, caller, id, report);
    if tx.db.is_read_only() {
        return Ok(stored.unwrap_or(reported));
    }
    if report.state == AgentState::Gone {
        end_neighbours(tx, &reported, report)?;
        let stored = tx.db.agents().by_id(id)?;
        return end_run(tx, reported, stored);
    }
    let mut record = match stored.clone() {
        Some(record) if record.run == run => record,
        earlier => begin_run(tx, reported.clone(), earlier, report)?,
    };
    let has_stopped = contact != Contact::Call && report.stops > record.stops;
    // Its socket keeps that as a `Spell`.
    if contact == Contact::Socket
        && (record.agent.state, report.state) == (AgentState::Working, AgentState::Waiting)
    {
        reported.agent.state = AgentState::Working;
    }
    if contact != Contact::Call || record.is_gone() {
        update(tx, &mut record, reported);
    }
    presence::note_contact(tx, &mut record, contact)?;
    if stored.as_ref() != Some(&record) {
        record.agent.last_seen_at = tx.now;
        save_and_announce(tx, &record)?;
    }
    if has_stopped && record.agent.state == AgentState::Idle {
        stops::announce(tx, &record.agent)?;
    }
    Ok(record)
}

/// On one line, and of a length to show.
pub fn label(text: &str) -> String {
    one_line(text, LABEL_CHARS_MAX)
}

fn one_line(text: &str, chars_max: usize) -> String {
    let spaced = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    spaced.take(chars_max).collect::<String>().trim().into()
}

fn as_reported(tx: &Transaction, caller: &Caller, id: &str, report: &AgentReport) -> AgentRecord {
    let last_words = report.last_words.as_deref().map(str::trim).filter(|words| !words.is_empty());
    let agent = Agent {
        id: id.into(),
        name: label(
            report
                .folder
                .rsplit(['/', '\\'])
                .find(|part| !part.trim().is_empty())
                .unwrap_or("agent"),
        ),
        state: report.state,
        client: label(&report.client),
        host: label(&report.host),
        folder: one_line(&report.folder, LONG_LABEL_CHARS_MAX),
        project: one_line(&report.project, LONG_LABEL_CHARS_MAX),
        branch: report.branch.as_deref().map(|branch| one_line(branch, LONG_LABEL_CHARS_MAX)),
        person: caller.actor.clone(),
        started_at: tx.now,
        state_since: tx.now,
        last_seen_at: tx.now,
        last_words: last_words.map(ending_of),
        has_hooks: report.has_hooks,
        can_wake: report.can_wake,
        undelivered_messages: 0,
    };
    AgentRecord {
        agent,
        run: label(&report.run),
        run_started_at: report.started_at.unwrap_or(tx.now),
        stops: report.stops,
        ended_runs: Vec::new(),
        present_until: None,
        predecessors: Vec::new(),
        is_listed: true,
    }
}

/// The end is where an agent says what it needs.
fn ending_of(words: &str) -> String {
    match words.char_indices().rev().nth(LAST_WORDS_CHARS_MAX - 1).filter(|(at, _)| *at > 0) {
        Some((at, _)) => format!("…{}", words.get(at..).unwrap_or_default()),
        None => words.into(),
    }
}

fn update(
    tx: &Transaction,
    record: &mut AgentRecord,
    AgentRecord { agent: reported, stops, .. }: AgentRecord,
) {
    let agent = &mut record.agent;
    if agent.state != reported.state || stops > record.stops {
        (agent.state, agent.state_since) = (reported.state, tx.now);
    }
    (agent.project, agent.branch) = (reported.project, reported.branch);
    (agent.has_hooks, agent.can_wake) = (reported.has_hooks, reported.can_wake);
    if stops > record.stops {
        (agent.last_words, record.stops) = (reported.last_words, stops);
    }
    record.is_listed = true;
}

/// A new agent, or a conversation that has been resumed.
fn begin_run(
    tx: &mut Transaction,
    mut record: AgentRecord,
    earlier: Option<AgentRecord>,
    report: &AgentReport,
) -> Result<AgentRecord> {
    end_neighbours(tx, &record, report)?;
    if !earlier.as_ref().is_some_and(|earlier| earlier.is_listed) {
        make_room(tx)?;
    }
    // Read again, since its own earlier run may have been among the neighbours.
    match tx.db.agents().by_id(&record.agent.id)? {
        Some(earlier) => {
            let (agent, Agent { name, last_words, undelivered_messages, .. }) =
                (&mut record.agent, earlier.agent);
            (agent.name, agent.undelivered_messages) = (name, undelivered_messages);
            agent.last_words = agent.last_words.take().or(last_words);
            tx.db.agents().set_place(agent)?;
            record.ended_runs = earlier.ended_runs;
            record.note_ended(earlier.run);
        }
        None => record.agent.name = unused_name(tx, &record.agent.name)?,
    }
    let soon = tx.now.plus(presence::RECONNECT_GRACE_MS);
    record.predecessors = tx.db.agents().leavers_beside(&record, soon, NEIGHBOURS_MAX)?;
    let is_running =
        |id| report.neighbours.as_ref().is_some_and(|known| known.running.contains(&id));
    record.predecessors.retain(|leaver| !is_running(leaver.agent_id.clone()));
    // A stop that the server missed the run's start for is still announced.
    record.stops = 0;
    Ok(record)
}

fn end_neighbours(
    tx: &mut Transaction,
    reporter: &AgentRecord,
    report: &AgentReport,
) -> Result<()> {
    let ended = report.neighbours.iter().flat_map(|neighbours| &neighbours.ended);
    ended.take(NEIGHBOURS_MAX).try_for_each(|ended| end_neighbour(tx, reporter, ended))
}

fn end_neighbour(tx: &mut Transaction, reporter: &AgentRecord, ended: &EndedRun) -> Result<()> {
    let id = agent_id(&ended.key);
    let mut stored = tx.db.agents().by_id(&id)?;
    if stored.as_ref().is_some_and(|record| record.agent.person.id != reporter.agent.person.id) {
        return Ok(());
    }
    let agent = Agent { id, last_words: None, ..reporter.agent.clone() };
    let of_run = |run| AgentRecord { agent: agent.clone(), run: label(run), ..reporter.clone() };
    for run in ended.earlier_runs.iter().rev().take(ENDED_RUNS_KEPT).rev() {
        stored = Some(end_run(tx, of_run(run), stored)?);
    }
    let mut record = end_run(tx, of_run(&ended.run), stored)?;
    acknowledging::take(tx, &mut record, &ended.run, &ended.acknowledgements)
}

/// A run that was never heard from is noted too, since a request of its may still be on the way.
fn end_run(
    tx: &mut Transaction,
    reported: AgentRecord,
    stored: Option<AgentRecord>,
) -> Result<AgentRecord> {
    let run = reported.run.clone();
    let mut record = stored.unwrap_or(AgentRecord { is_listed: false, ..reported.clone() });
    record.note_ended(run.clone());
    if record.run != run && !record.is_gone() {
        return save(tx, &record).map(|()| record);
    }
    if reported.stops > record.stops {
        record.agent.last_words = reported.agent.last_words.or(record.agent.last_words);
    }
    link::close(tx, &record.agent.id, "The agent has ended");
    presence::mark_gone(tx, &mut record)?;
    Ok(record)
}

fn make_room(tx: &mut Transaction) -> Result<()> {
    if !tx.db.agents().lists_at_least(AGENTS_MAX)? {
        return Ok(());
    }
    let full = || {
        Problem::new(
            Code::SpaceFull,
            format!("This space has {AGENTS_MAX} running agents, which is the most it holds."),
        )
    };
    let oldest = tx.db.agents().longest_gone()?.ok_or_else(full)?;
    forget(tx, oldest)
}

fn unused_name(tx: &Transaction, stem: &str) -> Result<String> {
    let taken = std::collections::BTreeSet::from_iter(tx.db.agents().names_from(stem)?);
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    Ok([stem.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| !taken.contains(name))
        .unwrap_or_default())
}
