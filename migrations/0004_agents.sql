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
);
CREATE INDEX agents_by_name ON agents (name);
CREATE INDEX agents_by_folder ON agents (folder);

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
);
CREATE INDEX messages_by_agent ON messages (agent_id);

CREATE TABLE message_uploads (
  upload_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  PRIMARY KEY (upload_id, agent_id)
) WITHOUT ROWID;
CREATE INDEX message_uploads_by_agent ON message_uploads (agent_id);

CREATE TABLE away (
  actor_id TEXT PRIMARY KEY,
  until INTEGER NOT NULL,
  note TEXT
) WITHOUT ROWID;

ALTER TABLE asks ADD COLUMN agent_id TEXT;
ALTER TABLE asks ADD COLUMN branch TEXT;
-- Who withdrew it, as JSON.
ALTER TABLE asks ADD COLUMN withdrawn_by TEXT;
-- Opened by a bridge, which is told of an answer that no call has collected.
ALTER TABLE asks ADD COLUMN is_bridged INTEGER NOT NULL DEFAULT 0;
-- An agent that does not own it has waited on it.
ALTER TABLE asks ADD COLUMN has_guests INTEGER NOT NULL DEFAULT 0;
-- The run that opened it or acknowledged its latest result, and how many calls that run had begun, as JSON.
ALTER TABLE asks ADD COLUMN collected_by TEXT;
CREATE INDEX asks_by_agent ON asks (agent_id) WHERE agent_id IS NOT NULL;
CREATE INDEX asks_uncollected ON asks (agent_id) WHERE is_bridged AND outcome IS NOT NULL AND NOT reply_delivered;
