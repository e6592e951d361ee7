//! The entries of each ask's thread.

use std::collections::BTreeMap;

use loopback_domain::{Delivery, EntryRecord};
use loopback_protocol::{Entry, REVISION, Timestamp};

use super::{
    Database,
    row::Row,
    values::{columns, params},
};
use crate::{Result, to_json};

pub struct EntryStore<'a>(pub(super) &'a Database<'a>);

impl EntryStore<'_> {
    pub fn insert(&self, ask: i64, turn: u32, record: &EntryRecord) -> Result<()> {
        self.0.insert(
            "entries",
            columns! {
                ask: ask,
                turn: turn,
                revision: REVISION,
                delivery: record.delivery,
                call_id: &record.call_id,
                json: &to_json(&record.entry)?,
            },
        )
    }

    pub fn rewrite(&self, ask: i64, turn: u32, entry: &Entry) -> Result<()> {
        self.0.write("UPDATE entries SET json = ? WHERE ask = ? AND turn = ?", params![&to_json(entry)?, ask, turn])
    }

    /// By turn. One that cannot be read is left out.
    pub fn of_ask(&self, ask: i64) -> Result<BTreeMap<u32, EntryRecord>> {
        let rows = self.0.rows(
            "SELECT turn, json, delivery, delivered_at, call_id FROM entries WHERE ask = ?",
            params![ask],
        )?;
        Ok(self.0.readable(rows, read).into_iter().collect())
    }

    /// Moves a reply's delivery on, never back. True if it moved.
    pub fn advance_delivery(
        &self,
        ask: i64,
        turn: u32,
        delivery: Delivery,
        now: Timestamp,
    ) -> Result<bool> {
        self.0.writing()?.exists(
            "UPDATE entries SET delivery = ?1, delivered_at = ?2
             WHERE ask = ?3 AND turn = ?4 AND delivery < ?1 RETURNING turn",
            params![delivery, (delivery == Delivery::Delivered).then_some(now), ask, turn],
        )
    }

    pub fn delete(&self, ask: i64) -> Result<()> {
        self.0.write("DELETE FROM entries WHERE ask = ?", params![ask])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM entries", &[])
    }
}

fn read(row: &Row) -> Result<(u32, EntryRecord)> {
    let mut entry: Entry = row.json("json")?;
    if let Entry::Human(human) = &mut entry {
        human.delivered_at = row.get::<Option<_>>("delivered_at")?.or(human.delivered_at);
    }
    let record = EntryRecord { entry, delivery: row.get("delivery")?, call_id: row.get("call_id")? };
    Ok((row.get("turn")?, record))
}
