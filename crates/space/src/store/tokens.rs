//! Stored tokens, of which only the hash is kept.

use loopback_protocol::{Actor, Timestamp, TokenInfo};

use super::{
    Database,
    row::Row,
    values::{columns, params},
};
use crate::{Param, Result};

const FAMILY: &str = "WITH RECURSIVE family (id) AS (
    SELECT ? UNION SELECT tokens.id FROM tokens JOIN family ON parent_id = family.id)";

pub struct TokenStore<'a>(pub(super) &'a Database<'a>);

impl TokenStore<'_> {
    /// `parent_id` is the stored token that signed a device in, or allowed a grant.
    pub fn insert(&self, token: &TokenInfo, hash: &str, parent_id: Option<&str>) -> Result<()> {
        self.0.insert(
            "tokens",
            columns! {
                id: &token.id,
                hash: hash,
                name: &token.name,
                level: token.level,
                kind: token.kind,
                actor_id: &token.actor.id,
                actor_name: &token.actor.name,
                parent_id: parent_id,
                expires_at: token.expires_at,
                created_at: token.created_at,
            },
        )
    }

    /// A token that cannot be read is no token.
    pub fn by_hash(&self, hash: &str) -> Result<Option<TokenInfo>> {
        Ok(self.select("hash = ?", params![hash])?.pop())
    }

    pub fn by_id(&self, id: &str) -> Result<Option<TokenInfo>> {
        Ok(self.select("id = ?", params![id])?.pop())
    }

    pub fn unexpired(&self, now: Timestamp) -> Result<Vec<TokenInfo>> {
        self.select("expires_at IS NULL OR expires_at > ? ORDER BY rowid", params![now])
    }

    /// A token and all that descend from it, oldest first.
    pub fn family(&self, id: &str) -> Result<Vec<TokenInfo>> {
        self.select(&format!("id IN ({FAMILY} SELECT id FROM family) ORDER BY rowid"), params![id])
    }

    /// Unreadable tokens count too.
    pub fn ids_of_actor(&self, actor_id: &str) -> Result<Vec<String>> {
        self.0.values("SELECT id FROM tokens WHERE actor_id = ? ORDER BY rowid", params![actor_id])
    }

    pub fn parent_of(&self, id: &str) -> Result<Option<String>> {
        self.0.value("SELECT parent_id FROM tokens WHERE id = ?", params![id])
    }

    /// Each token that another signed in, with that other's id.
    pub fn parents(&self) -> Result<Vec<(String, String)>> {
        let rows = self.0.rows("SELECT id, parent_id FROM tokens WHERE parent_id IS NOT NULL", &[])?;
        Ok(self.0.readable(rows, |row| Ok((row.get("id")?, row.get("parent_id")?))))
    }

    pub fn renew(&self, token: &TokenInfo, hash: &str, parent_id: Option<&str>) -> Result<()> {
        self.0.write(
            "UPDATE tokens SET hash = ?, level = ?, expires_at = ?, parent_id = ? WHERE id = ?",
            params![hash, token.level, token.expires_at, parent_id, &token.id],
        )
    }

    /// Unless a use within `precision_ms` has been noted.
    pub fn note_use(&self, id: &str, at: Timestamp, precision_ms: i64) -> Result<()> {
        let sql = "UPDATE tokens SET last_used_at = ?1 WHERE id = ?2 AND ifnull(last_used_at + ?3, 0) <= ?1";
        self.0.write(sql, params![at, id, precision_ms])
    }

    pub fn set_expiry(&self, id: &str, at: Timestamp) -> Result<()> {
        self.0.write("UPDATE tokens SET expires_at = ? WHERE id = ?", params![at, id])
    }

    pub fn move_children(&self, from_id: &str, to_id: Option<&str>) -> Result<()> {
        self.0.write("UPDATE tokens SET parent_id = ? WHERE parent_id = ?", params![to_id, from_id])
    }

    /// Deletes a token and all that descend from it, and gives their ids.
    pub fn delete_family(&self, id: &str) -> Result<Vec<String>> {
        self.0.writing()?.values(&format!("{FAMILY} DELETE FROM tokens WHERE id IN family RETURNING id"), params![id])
    }

    pub fn delete_expired(&self, now: Timestamp) -> Result<()> {
        self.0.write("DELETE FROM tokens WHERE expires_at <= ?", params![now])
    }

    fn select(&self, rest: &str, params: &[Param]) -> Result<Vec<TokenInfo>> {
        let columns = "id, name, level, kind, actor_id, actor_name, created_at, last_used_at, expires_at";
        let rows = self.0.rows(&format!("SELECT {columns} FROM tokens WHERE {rest}"), params)?;
        Ok(self.0.readable(rows, read))
    }
}

fn read(row: &Row) -> Result<TokenInfo> {
    Ok(TokenInfo {
        id: row.get("id")?,
        name: row.get("name")?,
        level: row.get("level")?,
        kind: row.get("kind")?,
        actor: Actor { id: row.get("actor_id")?, name: row.get("actor_name")? },
        created_at: row.get("created_at")?,
        last_used_at: row.get("last_used_at")?,
        expires_at: row.get("expires_at")?,
        current: None,
        dependents: None,
    })
}
