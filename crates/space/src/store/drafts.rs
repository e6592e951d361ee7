//! One opaque draft for each person and ask.

use super::{Database, values::params};
use crate::Result;

pub struct DraftStore<'a>(pub(super) &'a Database<'a>);

impl DraftStore<'_> {
    pub fn json(&self, ask: i64, actor_id: &str) -> Result<Option<String>> {
        self.0.value("SELECT json FROM drafts WHERE ask = ? AND actor_id = ?", params![ask, actor_id])
    }

    pub fn save(&self, ask: i64, actor_id: &str, json: &str) -> Result<()> {
        self.0.write(
            "INSERT INTO drafts (ask, actor_id, json) VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET json = excluded.json",
            params![ask, actor_id, json],
        )
    }

    pub fn exist_for(&self, ask: i64) -> Result<bool> {
        self.0.exists("SELECT 1 FROM drafts WHERE ask = ? LIMIT 1", params![ask])
    }

    /// A draft's shape is its client's own, so the id may be anywhere in it.
    pub fn mention(&self, actor_id: &str, id: &str) -> Result<bool> {
        self.0.exists(
            "SELECT 1 FROM drafts WHERE actor_id = ? AND instr(lower(json), ?) LIMIT 1",
            params![actor_id, id],
        )
    }

    pub fn delete_one(&self, ask: i64, actor_id: &str) -> Result<()> {
        self.0.write("DELETE FROM drafts WHERE ask = ? AND actor_id = ?", params![ask, actor_id])
    }

    pub fn delete(&self, ask: i64) -> Result<()> {
        self.0.write("DELETE FROM drafts WHERE ask = ?", params![ask])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM drafts", &[])
    }
}
