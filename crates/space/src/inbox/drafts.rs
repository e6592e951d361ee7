//! One opaque draft for each person and ask.

use loopback_domain::{AskRecord, check_size};
use loopback_protocol::{Code, Problem};
use serde_json::value::RawValue;

use crate::{Caller, Result, params, tx::Tx};

impl Tx<'_> {
    pub fn draft(&self, caller: &Caller, id: &str) -> Result<String> {
        let row = self.first(
            "SELECT json FROM drafts WHERE ask = ? AND actor_id = ?",
            params![self.record(id, None)?.number, &caller.actor.id],
        )?;
        row.map(|mut row| row.text())
            .ok_or_else(|| Problem::new(Code::NotFound, "You have no draft on this ask."))
    }

    pub fn save_draft(&self, caller: &Caller, id: &str, draft: &RawValue) -> Result<()> {
        let ask = self.record(id, None)?;
        check_size("This draft", &draft)?;
        self.execute(
            "INSERT INTO drafts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json",
            params![ask.number, &caller.actor.id, draft.get()],
        )
    }

    pub fn drop_draft(&self, caller: &Caller, ask: &AskRecord) -> Result<()> {
        self.execute(
            "DELETE FROM drafts WHERE ask = ? AND actor_id = ?",
            params![ask.number, &caller.actor.id],
        )
    }
}
