//! What everyone has sent and been given, and the checks on what is stored. The tables are read
//! directly, so that the space's own reading of them is not taken on trust.

use std::collections::{BTreeMap, BTreeSet};

use loopback_protocol::{
    AgentEntry, ClosedReason, Entry, HumanEntry, Kind, Reply, Status, Timestamp,
};

use crate::support::*;

/// Stands for a close without a reply, among the turns of an ask's results.
pub const CLOSE: u32 = u32::MAX;

/// An ask's id, and the turn of one of its results.
pub type ResultId = (String, u32);

/// One thing that an agent wants to know. Its number is the title of its asks.
pub struct Job {
    pub kind: Kind,
    pub opening: Action,
    pub keyed: bool,
    /// Whether its answers pass `turn`.
    pub names_turn: bool,
    pub asks: Vec<String>,
}

/// A person's reply, meant for this turn.
#[derive(Clone, Debug)]
pub struct Said {
    pub ask: String,
    pub turn: u32,
    pub by: &'static str,
    pub reply: Reply,
}

/// An agent's answer to the reply at this turn.
#[derive(Clone, Debug)]
pub struct Answer {
    pub ask: String,
    pub turn: u32,
    pub words: String,
}

pub struct StoredAsk {
    pub job: usize,
    pub row: AskRow,
    pub thread: Vec<Entry>,
    /// The earliest that the clock has read since it opened.
    earliest: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AskRow {
    pub status: Status,
    pub closed_reason: Option<ClosedReason>,
    expires_at: Option<Timestamp>,
    /// The entries' JSON, one a line.
    lines: String,
}

#[derive(Default)]
pub struct Ledger {
    pub step: u64,
    pub jobs: Vec<Job>,
    pub asks: BTreeMap<String, StoredAsk>,
    pub replies_sent: Vec<Said>,
    pub answers_sent: Vec<Answer>,
    /// For each ask, the latest turn whose answer has been acknowledged.
    pub answered: BTreeMap<String, u32>,
    /// The step at which each result was first handed to a call.
    pub handed: BTreeMap<ResultId, u64>,
    pub received: BTreeSet<ResultId>,
    /// The results that the space may count as delivered.
    pub spent: BTreeSet<ResultId>,
    /// When the jobs that last failed in an alarm are tried again.
    pub jobs_retried_at: Option<Timestamp>,
    /// SQLite's count of changed rows at the last audit.
    changes: u64,
}

impl Said {
    pub fn is(&self, entry: &HumanEntry) -> bool {
        self.reply == entry.reply && entry.by.as_ref().is_some_and(|by| by.id == self.by)
    }
}

impl StoredAsk {
    pub fn reply_at(&self, turn: u32) -> Option<&HumanEntry> {
        self.thread.get((turn as usize).checked_sub(1)?)?.human()
    }

    /// The turns of its results, oldest first.
    pub fn results(&self) -> Vec<u32> {
        let replies = (1..=self.thread.len() as u32).filter(|turn| self.reply_at(*turn).is_some());
        replies.chain(self.row.closed_reason.map(|_| CLOSE)).collect()
    }
}

impl Ledger {
    pub fn open_asks(&self) -> Vec<(&String, Status, u32)> {
        let open = self.asks.iter().filter(|(_, ask)| ask.row.status != Status::Closed);
        open.map(|(id, ask)| (id, ask.row.status, ask.thread.len() as u32)).collect()
    }

    /// Checks whatever has been stored since the last audit.
    pub fn audit(&mut self, rig: &Rig) {
        let (now, changes) = (rig.now.get(), rig.native.db.total_changes());
        self.asks.values_mut().for_each(|ask| ask.earliest = ask.earliest.min(now));
        if std::mem::replace(&mut self.changes, changes) != changes {
            let rows = read_asks(rig);
            let stored = rows.len();
            for (id, job, row) in rows {
                if !self.asks.contains_key(&id) {
                    self.opened(&id, job, &row, now);
                }
                if self.asks[&id].row != row {
                    self.changed(&id, row, now);
                }
            }
            assert_eq!(stored, self.asks.len(), "an ask has vanished");
        }
        let open = self.asks.values().filter(|ask| ask.row.status != Status::Closed);
        if let Some(due) = open.filter_map(|ask| ask.row.expires_at).min() {
            let latest = self.jobs_retried_at.map_or(due, |retry| retry.max(due));
            assert!(
                rig.native.alarm.get().is_some_and(|at| at <= latest),
                "an expiry has no alarm"
            );
        }
    }

    fn opened(&mut self, id: &str, job: usize, row: &AskRow, now: Timestamp) {
        if let Some(earlier_id) = self.jobs[job].asks.last() {
            assert!(!self.jobs[job].keyed, "a retry with a key made a second ask");
            let earlier = &self.asks[earlier_id];
            assert_eq!(
                earlier.row.status,
                Status::Closed,
                "a person has two cards for one question"
            );
            let last = (earlier_id.clone(), *earlier.results().last().unwrap());
            assert!(
                self.spent.contains(&last) || now.since(earlier.earliest) > HOUR_MS,
                "a retry made a second ask while the first had an undelivered result"
            );
        }
        self.jobs[job].asks.push(id.into());
        let (status, lines) = (Status::AwaitingHuman, String::new());
        let row = AskRow { status, closed_reason: None, lines, ..row.clone() };
        self.asks.insert(id.into(), StoredAsk { job, row, thread: vec![], earliest: now });
    }

    fn changed(&mut self, id: &str, row: AskRow, now: Timestamp) {
        let ask = &self.asks[id];
        assert_ne!(ask.row.status, Status::Closed, "a closed ask changed");
        let added = row.lines.strip_prefix(&ask.row.lines).expect("an entry was lost or rewritten");
        let added: Vec<Entry> =
            added.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let is_due = row.expires_at.is_some_and(|at| at <= now);
        assert_eq!(
            row.closed_reason == Some(ClosedReason::Expired),
            is_due,
            "expiry came early or late"
        );

        for entry in &added {
            match entry {
                Entry::Human(human) => {
                    let turn = ask.thread.len() as u32 + 1;
                    let mut sent = self.replies_sent.iter();
                    assert!(
                        added.len() == 1
                            && sent
                                .any(|said| said.ask == id && said.turn == turn && said.is(human)),
                        "a reply is stored that no person sent for that turn: {human:?}"
                    );
                }
                Entry::Agent(agent) => self.check_answer(id, agent),
            }
        }
        let by_person = added.last().is_some_and(|entry| entry.human().is_some());
        let fits = match row.status {
            Status::AwaitingHuman => !added.is_empty() && !by_person,
            Status::AwaitingAgent => by_person,
            Status::Closed => by_person != row.closed_reason.is_some(),
        };
        assert!(fits, "the status does not follow from what happened: {row:?}");
        let ask = self.asks.get_mut(id).unwrap();
        ask.thread.extend(added);
        ask.row = row;
    }

    fn check_answer(&self, id: &str, entry: &AgentEntry) {
        let (ask, mut sent) = (&self.asks[id], self.answers_sent.iter());
        let (job, turn) = (&self.jobs[ask.job], ask.thread.len() as u32);
        assert_eq!(ask.row.status, Status::AwaitingAgent, "an agent answered out of turn");
        let meant =
            sent.find(|answer| answer.ask == id && answer.words == entry.answer).unwrap().turn;
        // Without `turn`, a late copy of an old answer passes for a new one once the next reply is
        // delivered. On a briefing it also does if it differs from the latest answer.
        let latest = ask.thread.iter().rev().find_map(Entry::agent);
        let passes_for_new = self.spent.contains(&(id.into(), turn))
            || job.kind == Kind::Briefing && latest.is_some_and(|last| last.answer != entry.answer);
        assert!(
            meant == turn || !job.names_turn && passes_for_new,
            "the answer to turn {meant} was recorded as the answer to turn {turn}"
        );
    }
}

fn read_asks(rig: &Rig) -> Vec<(String, usize, AskRow)> {
    let sql = "SELECT id, CAST(title AS INTEGER), status, closed_reason, expires_at,
                 (SELECT group_concat(json || char(10), '') FROM entries WHERE ask = number)
               FROM asks ORDER BY number";
    let read = |row: &rusqlite::Row| {
        let ask = AskRow {
            status: Status::named(&row.get::<_, String>(2)?).unwrap(),
            closed_reason: row
                .get::<_, Option<String>>(3)?
                .as_deref()
                .and_then(ClosedReason::named),
            expires_at: row.get::<_, Option<i64>>(4)?.map(Timestamp),
            lines: row.get::<_, Option<String>>(5)?.unwrap_or_default(),
        };
        Ok((row.get(0)?, row.get(1)?, ask))
    };
    let mut statement = rig.native.db.prepare_cached(sql).unwrap();
    statement.query_map([], read).unwrap().map(Result::unwrap).collect()
}
