-- The counter of changes to asks, as it stood when the row was last written. Not indexed, which would cost a row
-- for each write.
ALTER TABLE agents ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;

-- The latest agents to leave the roster, for an inbox that resumes.
CREATE TABLE removed_agents (
  number INTEGER PRIMARY KEY,
  agent_id TEXT NOT NULL,
  changed INTEGER NOT NULL
);
