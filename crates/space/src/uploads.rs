//! What a space knows of its images. The bytes are in the bucket, and the Worker moves them.

use loopback_domain::{AskRecord, Error, secret_hash, wording::StoredImage};
use loopback_protocol::{
    ImageType, READ, Timestamp, UploadReceipt,
    limits::{MINUTE_MS, UNSHOWN_UPLOAD_MS, UPLOAD_TICKET_MS},
};

use crate::{Caller, Result, Secret, Space, params, to_json, tx::Tx};

/// The most keys that one call to the bucket deletes.
const TRASH_BATCH: usize = 1000;
const TRASH_RETRY_MS: i64 = 10 * MINUTE_MS;

impl Space {
    /// Files to delete from the bucket now. They come up again later unless [`Self::emptied`].
    pub fn take_trash(&self, now: Timestamp) -> Result<Vec<String>> {
        self.operate(now, |tx| {
            let taken = tx.query(
                "UPDATE trash SET due_at = ?2 WHERE upload_id IN
                   (SELECT upload_id FROM trash WHERE due_at <= ?1 LIMIT ?3) RETURNING upload_id",
                params![now, now.plus(TRASH_RETRY_MS), TRASH_BATCH],
            )?;
            tx.dues_changed |= !taken.is_empty();
            Ok(taken.into_iter().map(|mut row| row.text()).collect())
        })
    }

    pub fn emptied(&self, now: Timestamp, upload_ids: &[String]) -> Result<()> {
        self.operate(now, |tx| {
            tx.dues_changed = true;
            let ids = to_json(&upload_ids)?;
            tx.execute(
                "DELETE FROM trash WHERE upload_id IN (SELECT value FROM json_each(?))",
                params![&ids],
            )
        })
    }
}

impl Tx<'_> {
    pub fn create_upload(
        &mut self,
        caller: &Caller,
        content_type: ImageType,
        by_person: bool,
    ) -> Result<Secret> {
        let (id, secret) = (self.new_id()?, self.new_secret()?);
        self.execute(
            "INSERT INTO uploads (id, ticket_hash, token_id, content_type, state, uploader_id, by_person, created_at, sweep_at)
             VALUES (?, ?, ?, ?, 'pending', ?, ?, ?, ?)",
            params![
                &id,
                &secret_hash(&secret),
                caller.token_id(),
                content_type.as_str(),
                &caller.actor.id,
                by_person,
                self.now,
                self.now.plus(UNSHOWN_UPLOAD_MS),
            ],
        )?;
        self.dues_changed = true;
        let expires_at = self.now.plus(UPLOAD_TICKET_MS);
        Ok(Secret { space: self.meta.name.clone(), upload_id: Some(id), secret, expires_at })
    }

    pub fn claim_upload(&self, hash: &str, declared: Option<ImageType>) -> Result<String> {
        let row = self.first(
            "SELECT id, state, created_at, content_type FROM uploads WHERE ticket_hash = ?",
            params![hash],
        )?;
        let mut row = row.ok_or(Error::UploadNotFound)?;
        let id = row.text();
        if row.text() != "pending" || row.time().plus(UPLOAD_TICKET_MS) <= self.now {
            return Err(Error::UploadExpired.into());
        }
        let expected = row.text();
        if declared.map(ImageType::as_str) != Some(&expected) {
            return Err(Error::UploadRejected(format!(
                "`Content-Type` must be {expected} at this address."
            ))
            .into());
        }
        self.execute("UPDATE uploads SET state = 'claimed' WHERE id = ?", params![&id])?;
        Ok(id)
    }

    pub fn store_upload(&self, id: &str, size: u64) -> Result<UploadReceipt> {
        self.execute(
            "UPDATE uploads SET state = 'stored', size = ? WHERE id = ?",
            params![size, id],
        )?;
        Ok(receipt(self.stored_image(id, None)?.ok_or(Error::UploadNotFound)?))
    }

    pub fn file(&self, caller: &Caller, id: &str) -> Result<StoredImage> {
        Ok(self.stored_image(id, caller.confined_to(READ))?.ok_or(Error::UploadNotFound)?)
    }

    /// With an `actor_id`, only an image that this actor uploaded or that one of their asks shows.
    pub fn stored_image(&self, id: &str, actor_id: Option<&str>) -> Result<Option<StoredImage>> {
        let row = self.first(
            "SELECT content_type, size FROM uploads WHERE id = ?1 AND state = 'stored'
               AND (?2 IS NULL OR uploader_id = ?2 OR EXISTS (
                 SELECT 1 FROM shown_uploads JOIN asks ON number = ask WHERE upload_id = ?1 AND +raiser_id = ?2))",
            params![id, actor_id],
        )?;
        Ok(row.and_then(|mut row| {
            let content_type = ImageType::named(&row.text())?;
            Some(StoredImage { id: id.into(), content_type, size: row.integer().unsigned_abs() })
        }))
    }

    /// Refuses, with `refusal`, content that shows an image which the caller cannot read.
    pub fn check_uploads<'i>(
        &self,
        caller: &Caller,
        ids: impl Iterator<Item = &'i str>,
        refusal: fn(String) -> Error,
    ) -> Result<()> {
        for id in ids {
            if self.stored_image(id, caller.confined_to(READ))?.is_none() {
                return Err(refusal(format!(
                    "`uploadId` \"{id:.80}\" in `content` or `images` is not an uploaded image. Get an \
                     address from create_image_upload (or POST /uploads) and send the file there first."
                ))
                .into());
            }
        }
        Ok(())
    }

    /// Keeps these uploads for as long as this ask.
    pub fn show_uploads<'i>(
        &mut self,
        ask: &AskRecord,
        ids: impl IntoIterator<Item = &'i str>,
    ) -> Result<()> {
        for id in ids {
            self.execute(
                "INSERT OR IGNORE INTO shown_uploads VALUES (?, ?)",
                params![id, ask.number],
            )?;
            self.execute("UPDATE uploads SET sweep_at = NULL WHERE id = ?", params![id])?;
            self.dues_changed = true;
        }
        Ok(())
    }

    /// Deletes the uploads that no ask has shown in time. A person's may be in their draft.
    pub fn sweep_uploads(&mut self) -> Result<()> {
        self.execute(
            "UPDATE uploads SET sweep_at = ?2 WHERE sweep_at <= ?1 AND by_person
               AND EXISTS (SELECT 1 FROM drafts WHERE actor_id = uploader_id)",
            params![self.now, self.now.plus(UNSHOWN_UPLOAD_MS)],
        )?;
        for mut row in self.query(
            "UPDATE uploads SET sweep_at = NULL WHERE sweep_at <= ? RETURNING id",
            params![self.now],
        )? {
            self.discard_unshown(&row.text())?;
        }
        Ok(())
    }

    pub fn discard_unshown(&mut self, id: &str) -> Result<()> {
        let unshown = "DELETE FROM uploads WHERE id = ?1
                       AND NOT EXISTS (SELECT 1 FROM shown_uploads WHERE upload_id = ?1) RETURNING id";
        if self.first(unshown, params![id])?.is_some() {
            self.execute("INSERT OR REPLACE INTO trash VALUES (?, ?)", params![id, self.now])?;
            self.dues_changed = true;
        }
        Ok(())
    }
}

pub fn receipt(image: StoredImage) -> UploadReceipt {
    UploadReceipt { upload_id: image.id, content_type: image.content_type, size: image.size }
}
