-- The bytes are in the bucket, at `blobs/<hash>.<generation>`. A blob that is deleted and sent again
-- gets another generation, so a deletion that is still under way cannot take the new bytes.
CREATE TABLE blobs (
  hash TEXT PRIMARY KEY,
  size INTEGER NOT NULL,
  generation TEXT NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER blob_added AFTER INSERT ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size;
END;
CREATE TRIGGER blob_resized AFTER UPDATE OF size ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size - old.size;
END;
CREATE TRIGGER blob_deleted AFTER DELETE ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes - old.size;
END;

-- One for each person who has offered it.
CREATE TABLE manifests (
  number INTEGER PRIMARY KEY,
  hash TEXT NOT NULL,
  uploader_id TEXT NOT NULL,
  files INTEGER NOT NULL,
  -- Against the limit of a review.
  counted_bytes INTEGER NOT NULL,
  -- What was to be sent for it, until an ask shows it.
  unshown_bytes INTEGER NOT NULL,
  UNIQUE (hash, uploader_id)
);
CREATE INDEX manifests_unshown ON manifests (uploader_id) WHERE unshown_bytes > 0;

-- What a manifest lists, and the manifest itself.
CREATE TABLE manifest_blobs (
  manifest INTEGER NOT NULL,
  hash TEXT NOT NULL,
  size INTEGER NOT NULL,
  -- Whether the manifest's uploader has sent these bytes, for it or for another.
  is_sent INTEGER NOT NULL,
  PRIMARY KEY (manifest, hash)
) WITHOUT ROWID;
CREATE INDEX manifest_blobs_by_hash ON manifest_blobs (hash);

-- By hash, since an import brings an ask before its files.
CREATE TABLE shown_manifests (
  ask INTEGER NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (ask, hash)
) WITHOUT ROWID;
CREATE INDEX shown_manifests_by_hash ON shown_manifests (hash);
