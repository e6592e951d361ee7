-- Everything that happens at a time. `subject` is an ask's or an upload's id, or empty for a job
-- of which a space has only one.
CREATE TABLE jobs (
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  due_at INTEGER NOT NULL,
  PRIMARY KEY (kind, subject)
) WITHOUT ROWID;
CREATE INDEX jobs_by_due ON jobs (kind, due_at);

INSERT INTO jobs SELECT 'expire_ask', id, expires_at FROM asks WHERE expires_at IS NOT NULL AND closed_at IS NULL;
INSERT INTO jobs SELECT 'end_task_polling', id, followed_until FROM asks WHERE followed_until IS NOT NULL;
INSERT INTO jobs SELECT 'sweep_upload', id, sweep_at FROM uploads WHERE sweep_at IS NOT NULL;
INSERT INTO jobs SELECT 'delete_file', upload_id, due_at FROM trash;
INSERT INTO jobs SELECT 'send_notifications', '', due_at FROM outbox ORDER BY due_at LIMIT 1;
-- Drafts on closed asks used to be kept for good, so their week starts now.
INSERT INTO jobs SELECT 'drop_drafts', id, (unixepoch() + 7 * 86400) * 1000 FROM asks
  WHERE closed_at IS NOT NULL AND number IN (SELECT ask FROM drafts);

DROP TABLE trash;
DROP INDEX asks_by_expiry;
DROP INDEX asks_by_following;
ALTER TABLE space DROP COLUMN socket_due;

ALTER TABLE asks RENAME COLUMN worded TO words_changed;
ALTER TABLE asks RENAME COLUMN followed_until TO polled_until;
-- The stored token that opened it, for the rate limit.
ALTER TABLE asks ADD COLUMN token_id TEXT;
-- Its fingerprint without that token, which an export does not carry.
ALTER TABLE asks ADD COLUMN portable_fingerprint TEXT;
ALTER TABLE asks ADD COLUMN is_imported INTEGER NOT NULL DEFAULT 0;

ALTER TABLE uploads ADD COLUMN is_shown INTEGER NOT NULL DEFAULT 0;
UPDATE uploads SET is_shown = 1 WHERE sweep_at IS NULL;
DROP INDEX uploads_by_sweep;
ALTER TABLE uploads DROP COLUMN sweep_at;
CREATE INDEX uploads_unshown ON uploads (uploader_id) WHERE is_shown = 0;

-- The sum of the uploads' sizes, so that the storage limit reads one row.
ALTER TABLE space ADD COLUMN file_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE space SET file_bytes = (SELECT coalesce(sum(size), 0) FROM uploads);
CREATE TRIGGER upload_resized AFTER UPDATE OF size ON uploads WHEN new.size != old.size BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size - old.size;
END;
CREATE TRIGGER upload_deleted AFTER DELETE ON uploads WHEN old.size != 0 BEGIN
  UPDATE space SET file_bytes = file_bytes - old.size;
END;

-- Set while its endpoint has asked to be sent no more.
ALTER TABLE channels ADD COLUMN disabled_at INTEGER;
ALTER TABLE channels ADD COLUMN disabled_reason TEXT;
-- Its buttons work until then; 253402300799000 is for good. Null if an earlier release added it
-- with a credential that it did not store. A stored token that is gone has expired.
ALTER TABLE channels ADD COLUMN credential_ends_at INTEGER;
UPDATE channels SET credential_ends_at =
  coalesce((SELECT coalesce(expires_at, 253402300799000) FROM tokens WHERE tokens.id = token_id), 0)
  WHERE token_id IS NOT NULL;
