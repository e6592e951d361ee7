//! The roster.

use loopback_domain::{AgentRecord, AgentRun};
use loopback_protocol::{Actor, Agent, Timestamp};

use super::{
    Database,
    asks::IS_UNFINISHED,
    row::Row,
    values::{columns, params},
};
use crate::{Param, Result, to_json};

pub struct AgentStore<'a>(pub(super) &'a Database<'a>);

impl AgentStore<'_> {
    /// Adds it, or replaces what is stored.
    pub fn save(&self, record: &AgentRecord, changed: i64) -> Result<()> {
        let (agent, predecessors) = (&record.agent, to_json(&record.predecessors)?);
        let ended_runs = to_json(&record.ended_runs)?;
        let changing = columns! {
            project: &agent.project,
            branch: &agent.branch,
            state: agent.state,
            state_since: agent.state_since,
            started_at: agent.started_at,
            last_seen_at: agent.last_seen_at,
            last_words: &agent.last_words,
            has_hooks: agent.has_hooks,
            can_wake: agent.can_wake,
            undelivered_messages: agent.undelivered_messages,
            run: &record.run,
            run_started_at: record.run_started_at,
            stops: record.stops,
            ended_runs: &ended_runs,
            present_until: record.present_until,
            predecessors: &predecessors,
            is_listed: record.is_listed,
            changed: changed,
        };
        // Setting an indexed column costs a row write, even to the value that it has.
        let lasting = columns! {
            id: &agent.id,
            name: &agent.name,
            actor_id: &agent.person.id,
            actor_name: &agent.person.name,
            client: &agent.client,
            host: &agent.host,
            folder: &agent.folder,
        };
        match self.0.value("SELECT number FROM agents WHERE id = ?", params![&agent.id])? {
            Some(number) => self.0.update("agents", number, changing),
            None => self.0.insert("agents", &[lasting.as_slice(), changing].concat()),
        }
    }

    pub fn set_name(&self, id: &str, name: &str) -> Result<()> {
        self.0.write("UPDATE agents SET name = ? WHERE id = ?", params![name, id])
    }

    pub fn set_place(&self, agent: &Agent) -> Result<()> {
        self.0.write(
            "UPDATE agents SET client = ?, host = ?, folder = ? WHERE id = ?",
            params![&agent.client, &agent.host, &agent.folder, &agent.id],
        )
    }

    pub fn by_id(&self, id: &str) -> Result<Option<AgentRecord>> {
        Ok(self.select("id = ?", params![id])?.pop())
    }

    pub fn listed(&self) -> Result<Vec<AgentRecord>> {
        self.select("is_listed ORDER BY number", &[])
    }

    /// With their numbers.
    pub fn all_after(&self, number: i64, limit: usize) -> Result<Vec<(i64, AgentRecord)>> {
        let rows = self.0.rows("SELECT * FROM agents WHERE number > ? ORDER BY number LIMIT ?", params![number, limit])?;
        Ok(self.0.readable(rows, |row| Ok((row.get("number")?, read(row)?))))
    }

    /// The id and `present_until` of each that has not gone.
    pub fn presences(&self) -> Result<Vec<(String, Option<Timestamp>)>> {
        let rows = self.0.rows("SELECT id, present_until FROM agents WHERE state != 'gone'", &[])?;
        Ok(self.0.readable(rows, |row| Ok((row.get("id")?, row.get("present_until")?))))
    }

    /// Of each that is listed: its id, its `changed`, and whether it has gone.
    pub fn stamps(&self) -> Result<Vec<(String, i64, bool)>> {
        let rows = self.0.rows("SELECT id, changed, state = 'gone' AS is_gone FROM agents WHERE is_listed", &[])?;
        Ok(self.0.readable(rows, |row| Ok((row.get("id")?, row.get("changed")?, row.get("is_gone")?))))
    }

    /// Of the agents that have not gone: `stem`, and the names that go on from it with a dash.
    pub fn names_from(&self, stem: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM agents WHERE name >= ?1 AND name < ?1 || '.' AND state != 'gone'";
        self.0.values(sql, params![stem])
    }

    /// Those that started before this agent in its place, have unfinished asks, and have gone or will have by `soon`.
    pub fn leavers_beside(&self, AgentRecord { agent, run_started_at, .. }: &AgentRecord, soon: Timestamp, limit: usize) -> Result<Vec<AgentRun>> {
        let rows = self.0.rows(
            &format!(
                "SELECT id, run FROM agents WHERE folder = ? AND host = ? AND client = ? AND actor_id = ? AND id != ?
                   AND run_started_at <= ? AND (state = 'gone' OR present_until <= ?)
                   AND EXISTS (SELECT 1 FROM asks WHERE agent_id = agents.id AND {IS_UNFINISHED})
                 ORDER BY number DESC LIMIT ?"
            ),
            params![&agent.folder, &agent.host, &agent.client, &agent.person.id, &agent.id, *run_started_at, soon, limit],
        )?;
        Ok(self.0.readable(rows, |row| Ok(AgentRun { agent_id: row.get("id")?, run: row.get("run")? })))
    }

    /// It counts them only if their numbers span that many.
    pub fn lists_at_least(&self, count: usize) -> Result<bool> {
        self.0.exists(
            "SELECT 1 WHERE CASE WHEN (SELECT max(number) FROM agents) - (SELECT min(number) FROM agents) + 1 >= ?1
               THEN (SELECT count(*) FROM agents WHERE is_listed) >= ?1 END",
            params![count],
        )
    }

    pub fn longest_gone(&self) -> Result<Option<AgentRecord>> {
        Ok(self.select("is_listed AND state = 'gone' ORDER BY undelivered_messages > 0, state_since LIMIT 1", &[])?.pop())
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.0.write("DELETE FROM agents WHERE id = ?", params![id])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM agents", &[])
    }

    fn select(&self, rest: &str, params: &[Param]) -> Result<Vec<AgentRecord>> {
        Ok(self.0.readable(self.0.rows(&format!("SELECT * FROM agents WHERE {rest}"), params)?, read))
    }
}

fn read(row: &Row) -> Result<AgentRecord> {
    let agent = Agent {
        id: row.get("id")?,
        name: row.get("name")?,
        state: row.get("state")?,
        client: row.get("client")?,
        host: row.get("host")?,
        folder: row.get("folder")?,
        project: row.get("project")?,
        branch: row.get("branch")?,
        person: Actor { id: row.get("actor_id")?, name: row.get("actor_name")? },
        started_at: row.get("started_at")?,
        state_since: row.get("state_since")?,
        last_seen_at: row.get("last_seen_at")?,
        last_words: row.get("last_words")?,
        has_hooks: row.get("has_hooks")?,
        can_wake: row.get("can_wake")?,
        undelivered_messages: row.get("undelivered_messages")?,
    };
    Ok(AgentRecord {
        agent,
        run: row.get("run")?,
        run_started_at: row.get("run_started_at")?,
        stops: row.get("stops")?,
        ended_runs: row.json("ended_runs")?,
        present_until: row.get("present_until")?,
        predecessors: row.json("predecessors")?,
        is_listed: row.get("is_listed")?,
    })
}
