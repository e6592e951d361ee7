//! The blobs that manifests list. The bytes are in the bucket.

use std::collections::BTreeMap;

use super::{Database, row::Row, values::params};
use crate::Result;

/// A blob's name in the bucket.
pub(super) const OBJECT: &str = "'blobs/' || hash || '.' || generation";

pub struct BlobStore<'a>(pub(super) &'a Database<'a>);

/// `sizes` is a JSON object from hash to size.
impl BlobStore<'_> {
    pub fn bytes_not_here(&self, sizes: &str) -> Result<u64> {
        let sql = "SELECT sum(value) FROM json_each(?)
                   WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE hash = key AND size = value)";
        Ok(self.0.value(sql, params![sizes])?.unwrap_or(0))
    }

    pub fn insert_new(&self, sizes: &str, generation: &str) -> Result<()> {
        self.0.write(
            "INSERT OR IGNORE INTO blobs (hash, size, generation) SELECT key, value, ? FROM json_each(?)",
            params![generation, sizes],
        )
    }

    /// The manifest that first listed one may have been wrong about it.
    pub fn correct_sizes(&self, sizes: &str) -> Result<()> {
        self.0.write(
            "UPDATE blobs SET size = value FROM json_each(?) WHERE hash = key AND size != value",
            params![sizes],
        )
    }

    pub fn object_of(&self, hash: &str) -> Result<Option<String>> {
        self.0.value(&format!("SELECT {OBJECT} FROM blobs WHERE hash = ?"), params![hash])
    }

    /// By hash.
    pub fn objects_of(&self, sizes: &str) -> Result<BTreeMap<String, String>> {
        let sql =
            format!("SELECT hash, {OBJECT} AS object FROM json_each(?) CROSS JOIN blobs ON hash = key");
        let read = |row: &Row| Ok((row.get("hash")?, row.get("object")?));
        self.0.rows(&sql, params![sizes])?.iter().map(read).collect()
    }

    /// Deletes those that no other manifest lists, and gives their names in the bucket.
    pub fn delete_only_in(&self, manifest: i64) -> Result<Vec<String>> {
        let sql = format!(
            "DELETE FROM blobs WHERE hash IN (SELECT hash FROM manifest_blobs AS own WHERE manifest = ?1
               AND NOT EXISTS (SELECT 1 FROM manifest_blobs WHERE hash = own.hash AND manifest != ?1))
             RETURNING {OBJECT}"
        );
        self.0.writing()?.values(&sql, params![manifest])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM blobs", &[])
    }
}
