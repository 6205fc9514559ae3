-- Commands that go on after their call has returned.

CREATE TABLE background_rows (
    -- Derived: a tool call whose command was left running, until its agent reports the end.
    step_id      INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    at           TEXT NOT NULL, -- when the call returned
    task         TEXT           -- a digest of the agent's own id for the command
);
CREATE INDEX background_by_time ON background_rows (workspace_id, at);
