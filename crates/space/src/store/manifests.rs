//! Who has offered which manifest, and which of its blobs they have sent.

use loopback_domain::ManifestOffer;

use super::{
    Database,
    values::{columns, params},
};
use crate::Result;

pub struct ManifestRecord {
    pub number: i64,
    pub files: usize,
    pub counted_bytes: u64,
}

pub struct ManifestStore<'a>(pub(super) &'a Database<'a>);

/// `sizes` is a JSON object from hash to size.
impl ManifestStore<'_> {
    pub fn insert(&self, offer: &ManifestOffer, uploader_id: &str, sizes: &str) -> Result<i64> {
        let number = self.0.insert_numbered(
            "manifests",
            columns! {
                hash: &offer.hash,
                uploader_id: uploader_id,
                files: offer.files,
                counted_bytes: offer.counted_bytes,
                unshown_bytes: 0u64,
            },
        )?;
        self.0.write(
            "INSERT INTO manifest_blobs (manifest, hash, size, is_sent)
             SELECT ?1, key, value, EXISTS (
               SELECT 1 FROM manifest_blobs AS earlier CROSS JOIN manifests ON number = manifest
               WHERE earlier.hash = key AND size = value AND is_sent AND uploader_id = ?2)
             FROM json_each(?3)",
            params![number, uploader_id, sizes],
        )?;
        Ok(number)
    }

    pub fn of(&self, uploader_id: &str, hash: &str) -> Result<Option<ManifestRecord>> {
        let sql =
            "SELECT number, files, counted_bytes FROM manifests WHERE hash = ? AND uploader_id = ?";
        let Some(row) = self.0.row(sql, params![hash, uploader_id])? else { return Ok(None) };
        Ok(Some(ManifestRecord {
            number: row.get("number")?,
            files: row.get("files")?,
            counted_bytes: row.get("counted_bytes")?,
        }))
    }

    pub fn numbers_with(&self, hash: &str) -> Result<Vec<i64>> {
        self.0.values("SELECT number FROM manifests WHERE hash = ?", params![hash])
    }

    pub fn unsent(&self, number: i64) -> Result<Vec<String>> {
        let sql = "SELECT hash FROM manifest_blobs WHERE manifest = ? AND NOT is_sent";
        self.0.values(sql, params![number])
    }

    pub fn unsent_bytes(&self, number: i64) -> Result<u64> {
        let sql = "SELECT sum(size) FROM manifest_blobs WHERE manifest = ? AND NOT is_sent";
        Ok(self.0.value(sql, params![number])?.unwrap_or(0))
    }

    /// One of these that the manifest does not list at that size.
    pub fn first_unlisted(&self, number: i64, sizes: &str) -> Result<Option<String>> {
        self.0.value(
            "SELECT key FROM json_each(?) WHERE NOT EXISTS
               (SELECT 1 FROM manifest_blobs WHERE manifest = ? AND hash = key AND size = value) LIMIT 1",
            params![sizes, number],
        )
    }

    /// In every manifest of this uploader's.
    pub fn mark_sent(&self, uploader_id: &str, sizes: &str) -> Result<()> {
        self.0.write(
            "UPDATE manifest_blobs SET is_sent = 1 WHERE (manifest, hash) IN (
               SELECT manifest, key FROM json_each(?) CROSS JOIN manifest_blobs AS listed ON listed.hash = key
               CROSS JOIN manifests ON number = manifest WHERE size = value AND NOT is_sent AND uploader_id = ?)",
            params![sizes, uploader_id],
        )
    }

    pub fn set_unshown_bytes(&self, number: i64, bytes: u64) -> Result<()> {
        self.0.update("manifests", number, columns! { unshown_bytes: bytes })
    }

    pub fn mark_shown(&self, hash: &str) -> Result<()> {
        let sql = "UPDATE manifests SET unshown_bytes = 0 WHERE hash = ? AND unshown_bytes > 0";
        self.0.write(sql, params![hash])
    }

    pub fn unshown_bytes(&self, uploader_id: &str) -> Result<u64> {
        let sql =
            "SELECT sum(unshown_bytes) FROM manifests WHERE uploader_id = ? AND unshown_bytes > 0";
        Ok(self.0.value(sql, params![uploader_id])?.unwrap_or(0))
    }

    pub fn delete(&self, number: i64) -> Result<()> {
        self.0.write("DELETE FROM manifest_blobs WHERE manifest = ?", params![number])?;
        self.0.write("DELETE FROM manifests WHERE number = ?", params![number])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM manifest_blobs", &[])?;
        self.0.write("DELETE FROM manifests", &[])
    }
}
