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
);

-- What is still to be sent. A row is written with the change that it tells of.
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
CREATE INDEX outbox_by_due ON outbox (channel, due_at);
CREATE INDEX outbox_by_ask ON outbox (channel, ask) WHERE ask IS NOT NULL;

-- The unanswered asks that a channel has announced. Those of one summary share a tag and a time.
CREATE TABLE announced (
  channel INTEGER NOT NULL,
  ask INTEGER NOT NULL,
  tag TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (channel, ask)
) WITHOUT ROWID;
CREATE INDEX announced_by_time ON announced (channel, at);

CREATE TABLE notify_preferences (
  actor_id TEXT PRIMARY KEY,
  json TEXT NOT NULL
) WITHOUT ROWID;

-- One row, once anyone has asked for it: the space's Web Push identity.
CREATE TABLE push_key (
  secret TEXT NOT NULL,
  public TEXT NOT NULL
);
