-- Times are milliseconds since the Unix epoch. Flags are 0 or 1. A delivery is 0 (fresh),
-- 1 (handed to a call) or 2 (delivered).

-- One row.
CREATE TABLE space (
  name TEXT,
  -- Changes whenever asks vanish or arrive out of order, which voids every cursor.
  epoch TEXT NOT NULL,
  -- The tally as of the last delete. Otherwise the ask that changed last holds it.
  counter INTEGER NOT NULL DEFAULT 0,
  open_count INTEGER NOT NULL DEFAULT 0,
  -- The search index covers every change up to this counter value.
  indexed INTEGER NOT NULL DEFAULT 0,
  -- When the first credential of an open event socket expires.
  socket_due INTEGER
);

CREATE TABLE asks (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  revision INTEGER NOT NULL,
  kind TEXT NOT NULL,
  status TEXT NOT NULL,
  title TEXT NOT NULL,
  project TEXT COLLATE NOCASE,
  agent TEXT COLLATE NOCASE,
  client TEXT,
  raiser_id TEXT,
  raiser_name TEXT,
  -- Its place among its raiser's asks, so that the rate limit reads two rows.
  ordinal INTEGER NOT NULL,
  revises TEXT,
  -- The fingerprint, or the hash of a key. Imported asks have none.
  identity TEXT,
  digest TEXT,
  turn INTEGER NOT NULL,
  thread_bytes INTEGER NOT NULL,
  outcome TEXT,
  reply_delivered INTEGER NOT NULL,
  close_delivery INTEGER NOT NULL,
  closed_reason TEXT,
  closed_note TEXT,
  superseded_by TEXT,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  closed_at INTEGER,
  expires_at INTEGER,
  wait_stamp INTEGER NOT NULL,
  followed_until INTEGER,
  -- The space's counter at this ask's last change, and how many asks were open just then. Keeping
  -- the tally here saves a row write on every change.
  changed INTEGER NOT NULL,
  open_count INTEGER NOT NULL,
  -- The counter when its words last changed, for the search index.
  worded INTEGER NOT NULL
);
CREATE INDEX asks_by_change ON asks (changed);
CREATE INDEX asks_by_close ON asks (closed_at);
CREATE INDEX asks_by_raiser ON asks (raiser_id, ordinal);
CREATE INDEX asks_by_identity ON asks (identity) WHERE identity IS NOT NULL;
CREATE INDEX asks_by_project ON asks (project, closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX asks_by_expiry ON asks (expires_at) WHERE expires_at IS NOT NULL AND closed_at IS NULL;
CREATE INDEX asks_by_following ON asks (followed_until) WHERE followed_until IS NOT NULL;

-- Apart from its ask, so that a change of status does not rewrite up to 256 KiB.
CREATE TABLE prompts (
  ask INTEGER PRIMARY KEY,
  json TEXT NOT NULL
);

CREATE TABLE entries (
  ask INTEGER NOT NULL,
  turn INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  delivered_at INTEGER,
  call_id TEXT,
  json TEXT NOT NULL,
  PRIMARY KEY (ask, turn)
) WITHOUT ROWID;

-- A task has a row only once it has been cancelled or has completed.
CREATE TABLE tasks (
  ask INTEGER NOT NULL,
  turn INTEGER NOT NULL,
  cancelled_at INTEGER,
  redelivered INTEGER,
  PRIMARY KEY (ask, turn)
) WITHOUT ROWID;

CREATE TABLE drafts (
  ask INTEGER NOT NULL,
  actor_id TEXT NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (ask, actor_id)
);
CREATE INDEX drafts_by_actor ON drafts (actor_id);

-- Its rowid is the ask's number. Marks and symbols count as letters, for Indic scripts and emoji.
CREATE VIRTUAL TABLE search USING fts5 (
  words,
  content = '',
  contentless_delete = 1,
  tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* Co So'"
);

CREATE TABLE uploads (
  id TEXT PRIMARY KEY,
  ticket_hash TEXT UNIQUE,
  -- The stored token that asked for the ticket.
  token_id TEXT,
  content_type TEXT NOT NULL,
  -- pending, claimed or stored.
  state TEXT NOT NULL,
  size INTEGER NOT NULL DEFAULT 0,
  uploader_id TEXT NOT NULL,
  by_person INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  -- When to delete it, unless an ask shows it by then.
  sweep_at INTEGER
);
CREATE INDEX uploads_by_sweep ON uploads (sweep_at) WHERE sweep_at IS NOT NULL;

CREATE TABLE shown_uploads (
  upload_id TEXT NOT NULL,
  ask INTEGER NOT NULL,
  PRIMARY KEY (upload_id, ask)
) WITHOUT ROWID;
CREATE INDEX shown_uploads_by_ask ON shown_uploads (ask);

-- Files still to be deleted from the bucket, which shares no transaction with this database.
CREATE TABLE trash (
  upload_id TEXT PRIMARY KEY,
  due_at INTEGER NOT NULL
) WITHOUT ROWID;

-- Event tickets and sign-in codes: good once, for the caller that each holds as JSON.
CREATE TABLE tickets (
  hash TEXT PRIMARY KEY,
  purpose TEXT NOT NULL,
  caller TEXT NOT NULL,
  token_id TEXT,
  expires_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  level TEXT NOT NULL,
  kind TEXT NOT NULL,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  -- For a device, the stored token that made its sign-in link.
  parent_id TEXT,
  created_at INTEGER NOT NULL,
  last_used_at INTEGER,
  expires_at INTEGER
);
