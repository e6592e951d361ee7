//! The `asks` table.
//!
//! The statements that open an ask cast their parameters. With a bare one, SQLite plans them afresh
//! for every value.

use loopback_domain::{AskRecord, Delivery, Error};
use loopback_protocol::{Actor, AskHead, ClosedReason, Kind, Outcome, REVISION, Status, Timestamp};

use crate::{Param, Result, Row, params, tx::Tx};

/// A query for records. Rows that a later revision wrote stay hidden, and are never touched.
macro_rules! select_asks {
    ($($rest:literal),+) => {
        concat!(
            "SELECT number, id, status, revises, project, agent, client, raiser_id, raiser_name,
                    created_at, updated_at, expires_at, closed_at, closed_reason, closed_note,
                    superseded_by, kind, title, turn, thread_bytes, outcome, reply_delivered,
                    close_delivery, identity, digest, wait_stamp, followed_until, changed
             FROM asks WHERE revision <= 2 AND ",
            $($rest),+
        )
    };
}
pub(crate) use select_asks;
const _: () = assert!(REVISION == 2, "select_asks and next_due name the revision");

pub const fn delivery_code(delivery: Delivery) -> i64 {
    delivery as i64
}

pub fn read_delivery(row: &mut Row) -> Delivery {
    match row.integer() {
        0 => Delivery::Fresh,
        1 => Delivery::Handed,
        _ => Delivery::Delivered,
    }
}

fn read(mut row: Row) -> AskRecord {
    let number = row.integer();
    let head = AskHead {
        id: row.text(),
        status: Status::named(&row.text()).unwrap_or(Status::AwaitingHuman),
        waiting: false,
        revises: row.maybe_text(),
        project: row.maybe_text(),
        agent: row.maybe_text(),
        client: row.maybe_text(),
        raised_by: match (row.maybe_text(), row.maybe_text()) {
            (Some(id), name) => Some(Actor { id, name }),
            _ => None,
        },
        created_at: row.time(),
        updated_at: row.time(),
        expires_at: row.maybe_time(),
        closed_at: row.maybe_time(),
        closed_reason: ClosedReason::named(&row.text()),
        closed_note: row.maybe_text(),
        superseded_by: row.maybe_text(),
    };
    let status = if head.closed_at.is_some() { Status::Closed } else { head.status };
    AskRecord {
        number,
        head: AskHead { status, ..head },
        kind: Kind::named(&row.text()).unwrap_or(Kind::Question),
        title: row.text(),
        turn: u32::try_from(row.integer()).unwrap_or_default(),
        thread_bytes: usize::try_from(row.integer()).unwrap_or_default(),
        outcome: Outcome::named(&row.text()),
        reply_delivered: row.flag(),
        close_delivery: read_delivery(&mut row),
        identity: row.maybe_text(),
        digest: row.maybe_text(),
        wait_stamp: row.time(),
        followed_until: row.maybe_time(),
        changed: row.integer(),
    }
}

impl Tx<'_> {
    pub fn records(&self, sql: &str, params: &[Param]) -> Result<Vec<AskRecord>> {
        Ok(self.query(sql, params)?.into_iter().map(read).collect())
    }

    pub fn find_record(&self, id: &str) -> Result<Option<AskRecord>> {
        Ok(self.records(select_asks!("id = ?"), params![id])?.pop())
    }

    /// The ask with this id. With a `raiser`, anyone else's is as unknown as one that never was.
    pub fn record(&self, id: &str, raiser: Option<&str>) -> Result<AskRecord> {
        let found =
            self.find_record(id)?.filter(|ask| raiser.is_none() || ask.raiser_id() == raiser);
        Ok(found.ok_or_else(|| Error::AskNotFound(id.into()))?)
    }

    /// Stores a new ask, and gives it its number and its place in the order of changes.
    pub fn insert_record(&mut self, ask: &mut AskRecord, prompt_json: &str) -> Result<()> {
        self.meta.open_count += i64::from(!ask.is_closed());
        self.count_change(ask);
        let head = &ask.head;
        let inserted = self.first(
            "INSERT INTO asks (raiser_id, changed, id, revision, kind, status, title, project, agent,
               client, raiser_name, revises, identity, digest, turn, thread_bytes, outcome,
               reply_delivered, close_delivery, closed_reason, closed_note, superseded_by,
               created_at, updated_at, closed_at, expires_at, wait_stamp, open_count, worded, ordinal)
             VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
               ?, ?, ?2,
               1 + coalesce((SELECT max(ordinal) FROM asks WHERE raiser_id = CAST(?1 AS TEXT)), 0))
             RETURNING number",
            params![
                ask.raiser_id(),
                ask.changed,
                &head.id,
                REVISION,
                ask.kind.as_str(),
                head.status.as_str(),
                &ask.title,
                &head.project,
                &head.agent,
                &head.client,
                head.raised_by.as_ref().and_then(|actor| actor.name.as_ref()),
                &head.revises,
                &ask.identity,
                &ask.digest,
                ask.turn,
                ask.thread_bytes,
                ask.outcome.map(Outcome::as_str),
                ask.reply_delivered,
                delivery_code(ask.close_delivery),
                head.closed_reason.map(ClosedReason::as_str),
                &head.closed_note,
                &head.superseded_by,
                head.created_at,
                head.updated_at,
                head.closed_at,
                head.expires_at,
                ask.wait_stamp,
                self.meta.open_count,
            ],
        )?;
        ask.number = inserted.map_or(0, |mut row| row.integer());
        self.dues_changed |= ask.head.expires_at.is_some();
        self.execute("INSERT INTO prompts VALUES (?, ?)", params![ask.number, prompt_json])
    }

    /// Stores a move on an ask that was open: new entries, a close, or both.
    pub fn update_record(&mut self, ask: &mut AskRecord) -> Result<()> {
        if ask.is_closed() {
            self.meta.open_count -= 1;
            self.dues_changed |=
                ask.head.expires_at.is_some() || self.settings.retention_ms.is_some();
        }
        self.dues_changed |= ask.followed_until.take().is_some();
        self.count_change(ask);
        self.execute(
            "UPDATE asks SET changed = ?1, worded = ?1, open_count = ?, status = ?, turn = ?,
               thread_bytes = ?, outcome = ?, reply_delivered = ?, close_delivery = ?,
               closed_reason = ?, closed_note = ?, superseded_by = ?, updated_at = ?, closed_at = ?,
               wait_stamp = ?, followed_until = NULL
             WHERE number = ?",
            params![
                ask.changed,
                self.meta.open_count,
                ask.head.status.as_str(),
                ask.turn,
                ask.thread_bytes,
                ask.outcome.map(Outcome::as_str),
                ask.reply_delivered,
                delivery_code(ask.close_delivery),
                ask.head.closed_reason.map(ClosedReason::as_str),
                &ask.head.closed_note,
                &ask.head.superseded_by,
                ask.head.updated_at,
                ask.head.closed_at,
                ask.wait_stamp,
                ask.number,
            ],
        )
    }

    /// Stores that a reply was delivered, as a change that inboxes hear of.
    pub fn update_reply_delivered(&mut self, ask: &mut AskRecord) -> Result<()> {
        self.count_change(ask);
        self.execute(
            "UPDATE asks SET changed = ?, open_count = ?, reply_delivered = ? WHERE number = ?",
            params![ask.changed, self.meta.open_count, ask.reply_delivered, ask.number],
        )
    }

    /// Notes that an agent still wants this ask, at most once a minute.
    pub fn refresh_stamp(&self, ask: &mut AskRecord) -> Result<()> {
        if !ask.stamp_is_due(self.now) {
            return Ok(());
        }
        ask.wait_stamp = self.now;
        self.execute(
            "UPDATE asks SET wait_stamp = ? WHERE number = ?",
            params![self.now, ask.number],
        )
    }

    pub fn set_followed(&mut self, ask: &mut AskRecord, until: Option<Timestamp>) -> Result<()> {
        ask.followed_until = until;
        self.dues_changed = true;
        self.execute(
            "UPDATE asks SET followed_until = ? WHERE number = ?",
            params![until, ask.number],
        )
    }

    fn count_change(&mut self, ask: &mut AskRecord) {
        self.meta.counter += 1;
        ask.changed = self.meta.counter;
    }
}
