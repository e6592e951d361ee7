//! A task is an ask and a turn. It has a row only once it has been cancelled or has completed.

use loopback_protocol::Timestamp;

use super::{Database, values::params};
use crate::Result;

pub struct TaskStore<'a>(pub(super) &'a Database<'a>);

#[derive(Default)]
pub struct TaskRow {
    pub cancelled_at: Option<Timestamp>,
    /// What its result said, once it has completed.
    pub redelivered: Option<bool>,
}

impl TaskStore<'_> {
    pub fn read(&self, ask: i64, turn: u32) -> Result<TaskRow> {
        let sql = "SELECT cancelled_at, redelivered FROM tasks WHERE ask = ? AND turn = ?";
        self.0.row(sql, params![ask, turn])?.map_or(Ok(TaskRow::default()), |row| {
            Ok(TaskRow {
                cancelled_at: row.get("cancelled_at")?,
                redelivered: row.get("redelivered")?,
            })
        })
    }

    pub fn complete(&self, ask: i64, turn: u32, redelivered: bool) -> Result<()> {
        self.0.write(
            "INSERT INTO tasks (ask, turn, redelivered) VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET redelivered = ?3",
            params![ask, turn, redelivered],
        )
    }

    pub fn cancel(&self, ask: i64, turn: u32, now: Timestamp) -> Result<()> {
        self.0.write(
            "INSERT OR IGNORE INTO tasks (ask, turn, cancelled_at) VALUES (?, ?, ?)",
            params![ask, turn, now],
        )
    }

    pub fn forget(&self, ask: i64, turn: u32) -> Result<()> {
        self.0.write("DELETE FROM tasks WHERE ask = ? AND turn = ?", params![ask, turn])
    }

    pub fn delete(&self, ask: i64) -> Result<()> {
        self.0.write("DELETE FROM tasks WHERE ask = ?", params![ask])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM tasks", &[])
    }
}
