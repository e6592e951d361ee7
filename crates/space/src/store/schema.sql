-- Generated from migrations/ by tests/space/schema.rs.

CREATE TABLE space (
  name TEXT,
  -- Changes whenever asks vanish or arrive out of order, which voids every cursor.
  epoch TEXT NOT NULL,
  -- The tally as of the last delete. Otherwise the ask that changed last holds it.
  counter INTEGER NOT NULL DEFAULT 0,
  open_count INTEGER NOT NULL DEFAULT 0,
  -- The search index covers every change up to this counter value.
  indexed INTEGER NOT NULL DEFAULT 0, file_bytes INTEGER NOT NULL DEFAULT 0);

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
  polled_until INTEGER,
  -- The space's counter at this ask's last change, and how many asks were open just then. Keeping
  -- the tally here saves a row write on every change.
  changed INTEGER NOT NULL,
  open_count INTEGER NOT NULL,
  -- The counter when its words last changed, for the search index.
  words_changed INTEGER NOT NULL
, token_id TEXT, portable_fingerprint TEXT, is_imported INTEGER NOT NULL DEFAULT 0, agent_id TEXT, branch TEXT, withdrawn_by TEXT, is_bridged INTEGER NOT NULL DEFAULT 0, has_guests INTEGER NOT NULL DEFAULT 0, collected_by TEXT, urgency TEXT, likeness TEXT, permission_likeness TEXT, replier_id TEXT, standing_id TEXT, handed_to TEXT, change_block INTEGER NOT NULL DEFAULT 0, delivered_at INTEGER, short_prompt TEXT);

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
  is_shown INTEGER NOT NULL DEFAULT 0);

CREATE TABLE shown_uploads (
  upload_id TEXT NOT NULL,
  ask INTEGER NOT NULL,
  PRIMARY KEY (upload_id, ask)
) WITHOUT ROWID;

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

CREATE TABLE channels (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  type TEXT NOT NULL,
  name TEXT NOT NULL,
  -- Where it leads, as JSON.
  target TEXT NOT NULL,
  -- Hex. Signs a webhook's deliveries, or the tokens of a notification's buttons.
  key TEXT NOT NULL,
  -- Where its links lead, as JSON.
  site TEXT NOT NULL,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  -- The stored token that added it, and whose revocation removes it.
  token_id TEXT,
  created_at INTEGER NOT NULL,
  -- It sends nothing before this: an attempt is under way, or the last one failed.
  resume_at INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  sent_at INTEGER,
  error TEXT,
  error_at INTEGER
, disabled_at INTEGER, disabled_reason TEXT, credential_ends_at INTEGER, poll_cursor TEXT, listen_error TEXT, listen_error_at INTEGER, peer TEXT NOT NULL DEFAULT 'null', pairing_hash TEXT, pairing_ends_at INTEGER);

CREATE TABLE outbox (
  channel INTEGER NOT NULL,
  number INTEGER NOT NULL,
  id TEXT NOT NULL,
  -- alert: `ask` awaits the person. clear: `body` is the tag to take down. event: `body` is sent.
  kind TEXT NOT NULL,
  ask INTEGER,
  body TEXT,
  created_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  -- The attempt that took it last.
  claim TEXT,
  PRIMARY KEY (channel, number)
) WITHOUT ROWID;

CREATE TABLE announced (
  channel INTEGER NOT NULL,
  ask INTEGER NOT NULL,
  tag TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (channel, ask)
) WITHOUT ROWID;

CREATE TABLE notify_preferences (
  actor_id TEXT PRIMARY KEY,
  json TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE push_key (
  secret TEXT NOT NULL,
  public TEXT NOT NULL
);

CREATE TABLE jobs (
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  due_at INTEGER NOT NULL,
  PRIMARY KEY (kind, subject)
) WITHOUT ROWID;

CREATE TABLE agents (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  client TEXT NOT NULL,
  host TEXT NOT NULL,
  folder TEXT NOT NULL,
  project TEXT NOT NULL,
  branch TEXT,
  state TEXT NOT NULL,
  state_since INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  last_seen_at INTEGER NOT NULL,
  last_words TEXT,
  has_hooks INTEGER NOT NULL,
  can_wake INTEGER NOT NULL,
  undelivered_messages INTEGER NOT NULL,
  -- Its bridge's latest run.
  run TEXT NOT NULL,
  -- By its host's clock.
  run_started_at INTEGER NOT NULL,
  -- The turns that it has finished in that run.
  stops INTEGER NOT NULL,
  -- The latest runs that are known to be over, as JSON.
  ended_runs TEXT NOT NULL,
  -- While it has no socket: when it is taken to have gone.
  present_until INTEGER,
  -- The runs whose asks it may take over, as JSON.
  predecessors TEXT NOT NULL,
  -- One that has aged out is kept, unlisted, for as long as a successor may need it.
  is_listed INTEGER NOT NULL
, changed INTEGER NOT NULL DEFAULT 0);

CREATE TABLE messages (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  agent_id TEXT NOT NULL,
  state TEXT NOT NULL,
  text TEXT NOT NULL,
  -- Upload ids, as JSON.
  images TEXT NOT NULL,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  created_at INTEGER NOT NULL,
  delivered_at INTEGER
, in_reply_to TEXT NOT NULL DEFAULT 'null');

CREATE TABLE message_uploads (
  upload_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  PRIMARY KEY (upload_id, agent_id)
) WITHOUT ROWID;

CREATE TABLE away (
  actor_id TEXT PRIMARY KEY,
  until INTEGER NOT NULL,
  note TEXT
, since INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

CREATE TABLE blobs (
  hash TEXT PRIMARY KEY,
  size INTEGER NOT NULL,
  generation TEXT NOT NULL
) WITHOUT ROWID;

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

CREATE TABLE manifest_blobs (
  manifest INTEGER NOT NULL,
  hash TEXT NOT NULL,
  size INTEGER NOT NULL,
  -- Whether the manifest's uploader has sent these bytes, for it or for another.
  is_sent INTEGER NOT NULL,
  PRIMARY KEY (manifest, hash)
) WITHOUT ROWID;

CREATE TABLE shown_manifests (
  ask INTEGER NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (ask, hash)
) WITHOUT ROWID;

CREATE TABLE standing_answers (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  -- An ask's permission_likeness if it has one, or else its likeness.
  matches TEXT NOT NULL,
  ask_id TEXT NOT NULL,
  project TEXT NOT NULL,
  title TEXT NOT NULL,
  tool TEXT,
  reply TEXT NOT NULL,
  -- The stored token that made it, and whose revocation ends it.
  token_id TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  uses INTEGER NOT NULL,
  last_used_at INTEGER,
  UNIQUE (actor_id, matches)
);

CREATE TABLE snoozes (
  actor_id TEXT NOT NULL,
  ask_id TEXT NOT NULL,
  turn INTEGER NOT NULL,
  until INTEGER NOT NULL,
  PRIMARY KEY (actor_id, ask_id)
) WITHOUT ROWID;

CREATE TABLE notes (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  actor_id TEXT NOT NULL,
  actor_name TEXT,
  agent_id TEXT,
  agent TEXT,
  project TEXT,
  created_at INTEGER NOT NULL,
  -- What lists show, so that they read neither of the last two columns.
  opening TEXT NOT NULL,
  has_more INTEGER NOT NULL,
  text TEXT NOT NULL,
  -- Blocks, as JSON.
  content TEXT NOT NULL
);

CREATE TABLE received (
  channel INTEGER NOT NULL,
  id TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (channel, id)
) WITHOUT ROWID;

CREATE TABLE posts (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  channel INTEGER NOT NULL,
  -- What it shows, as JSON.
  subject TEXT NOT NULL,
  is_silent INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  parts_sent INTEGER NOT NULL DEFAULT 0,
  -- Whether every part so far has arrived in full.
  is_whole INTEGER NOT NULL DEFAULT 1,
  -- A bit for each choice that is ticked.
  ticked INTEGER NOT NULL DEFAULT 0,
  -- The chat's id for its last message, which has the buttons.
  message_id TEXT
);

CREATE TABLE post_keys (
  channel INTEGER NOT NULL,
  key TEXT NOT NULL,
  post INTEGER NOT NULL,
  PRIMARY KEY (channel, key, post)
) WITHOUT ROWID;

CREATE TABLE grants (
  token_id TEXT PRIMARY KEY,
  -- JSON: the client, its redirect and its PKCE challenge, as they were allowed.
  terms TEXT NOT NULL
);

CREATE TABLE grant_secrets (
  hash TEXT PRIMARY KEY,
  token_id TEXT NOT NULL,
  purpose TEXT NOT NULL,
  -- One more than that of the secret for which it was exchanged.
  generation INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
);

CREATE TABLE authorizations (
  -- Of the secret that only the requesting browser holds.
  hash TEXT PRIMARY KEY,
  matching_code TEXT NOT NULL UNIQUE,
  terms TEXT NOT NULL,
  state TEXT,
  -- JSON; null until a person decides.
  verdict TEXT NOT NULL,
  is_signed_in INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
);

CREATE TABLE people (
  id TEXT PRIMARY KEY,
  name TEXT,
  -- As invited, or as the gate last said. Null if it has never said.
  level TEXT,
  added_at INTEGER NOT NULL,
  has_joined INTEGER NOT NULL,
  removed_at INTEGER,
  -- While LOOPBACK_TOKENS lists them: a digest of their token there.
  listed_digest TEXT,
  -- For an invited person: who made their latest link, and with which stored token.
  inviter_id TEXT,
  inviter_name TEXT,
  inviter_token_id TEXT,
  -- That link, until it is used.
  invitation_hash TEXT,
  invitation_expires_at INTEGER
) WITHOUT ROWID;

CREATE TABLE access_log (
  number INTEGER PRIMARY KEY,
  json TEXT NOT NULL
);

CREATE TABLE deleted_decisions (
  number INTEGER PRIMARY KEY,
  ask_id TEXT NOT NULL,
  closed_at INTEGER NOT NULL,
  json TEXT NOT NULL
);

CREATE TABLE removed_agents (
  number INTEGER PRIMARY KEY,
  agent_id TEXT NOT NULL,
  changed INTEGER NOT NULL
);

CREATE INDEX asks_by_close ON asks (closed_at);

CREATE INDEX asks_by_raiser ON asks (raiser_id, ordinal);

CREATE INDEX asks_by_project ON asks (project, closed_at) WHERE closed_at IS NOT NULL;

CREATE INDEX drafts_by_actor ON drafts (actor_id);

CREATE INDEX shown_uploads_by_ask ON shown_uploads (ask);

CREATE INDEX outbox_by_due ON outbox (channel, due_at);

CREATE INDEX outbox_by_ask ON outbox (channel, ask) WHERE ask IS NOT NULL;

CREATE INDEX announced_by_time ON announced (channel, at);

CREATE INDEX jobs_by_due ON jobs (kind, due_at);

CREATE INDEX uploads_unshown ON uploads (uploader_id) WHERE is_shown = 0;

CREATE TRIGGER upload_resized AFTER UPDATE OF size ON uploads WHEN new.size != old.size BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size - old.size;
END;

CREATE TRIGGER upload_deleted AFTER DELETE ON uploads WHEN old.size != 0 BEGIN
  UPDATE space SET file_bytes = file_bytes - old.size;
END;

CREATE INDEX agents_by_name ON agents (name);

CREATE INDEX agents_by_folder ON agents (folder);

CREATE INDEX messages_by_agent ON messages (agent_id);

CREATE INDEX message_uploads_by_agent ON message_uploads (agent_id);

CREATE TRIGGER blob_added AFTER INSERT ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size;
END;

CREATE TRIGGER blob_resized AFTER UPDATE OF size ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes + new.size - old.size;
END;

CREATE TRIGGER blob_deleted AFTER DELETE ON blobs BEGIN
  UPDATE space SET file_bytes = file_bytes - old.size;
END;

CREATE INDEX manifests_unshown ON manifests (uploader_id) WHERE unshown_bytes > 0;

CREATE INDEX manifest_blobs_by_hash ON manifest_blobs (hash);

CREATE INDEX shown_manifests_by_hash ON shown_manifests (hash);

CREATE INDEX asks_uncollected ON asks (agent_id) WHERE outcome IS NOT NULL AND NOT reply_delivered;

CREATE INDEX notes_by_time ON notes (created_at);

CREATE INDEX notes_by_agent ON notes (agent_id) WHERE agent_id IS NOT NULL;

CREATE INDEX posts_by_time ON posts (channel, created_at);

CREATE INDEX post_keys_by_post ON post_keys (post);

CREATE INDEX grant_secrets_by_grant ON grant_secrets (token_id, purpose);

CREATE INDEX authorizations_by_expiry ON authorizations (expires_at);

CREATE INDEX deleted_decisions_by_close ON deleted_decisions (closed_at);

CREATE INDEX asks_by_change_block ON asks (change_block);

CREATE INDEX asks_by_identity ON asks (identity) WHERE identity IS NOT NULL AND (agent_id IS NULL OR digest IS NOT NULL);

CREATE INDEX asks_by_agent ON asks (agent_id, identity) WHERE agent_id IS NOT NULL;
