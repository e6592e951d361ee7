//! Each ask's prompt, as the JSON in which it arrived. It is never rewritten.

use super::{
    Database,
    values::{columns, params},
};
use crate::{Cell, Result, store::row::FromCell};

pub struct PromptStore<'a>(pub(super) &'a Database<'a>);

/// Text, or damage that the caller is to deal with.
struct TextIfIntact(Option<String>);

impl FromCell for TextIfIntact {
    fn from_cell(cell: Cell) -> Option<Self> {
        Some(Self(String::from_cell(cell)))
    }
}

impl PromptStore<'_> {
    pub fn insert(&self, ask: i64, json: &str) -> Result<()> {
        self.0.insert("prompts", columns! { ask: ask, json: json })
    }

    /// `None` if it is missing, or is not text.
    pub fn json(&self, ask: i64) -> Result<Option<String>> {
        // As text, the runtime would decode up to 256 KiB only for us to encode it again.
        let sql = "SELECT CAST(json AS BLOB) FROM prompts WHERE ask = ?";
        Ok(self.0.value(sql, params![ask])?.and_then(|TextIfIntact(json)| json))
    }

    pub fn bytes(&self, ask: i64) -> Result<usize> {
        let sql = "SELECT length(CAST(json AS BLOB)) FROM prompts WHERE ask = ?";
        Ok(self.0.value(sql, params![ask])?.unwrap_or(0))
    }

    pub fn delete(&self, ask: i64) -> Result<()> {
        self.0.write("DELETE FROM prompts WHERE ask = ?", params![ask])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM prompts", &[])
    }
}
