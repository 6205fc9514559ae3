-- The record. It is permanent and only ever appended to. Comments sit inside each statement, so `.schema` shows them.

CREATE TABLE recorder_info (
    -- Facts about the file itself: `id`, its random id.
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE event_log (
    -- Record: the header of every event, chained by hash. It holds no free text.
    id             INTEGER PRIMARY KEY, -- 1, 2, 3 without holes
    key            BLOB,                -- makes a repeat harmless; NULL for an event that cannot arrive twice
    at             TEXT NOT NULL,       -- when it happened, ISO 8601 UTC
    recorded_at    TEXT NOT NULL,       -- when it was stored
    origin         TEXT NOT NULL,       -- hook, import, mcp, cli, api or watch
    kind           TEXT NOT NULL,       -- such as prompt, tool.start, tool.end
    workspace_id   INTEGER NOT NULL,
    session_id     TEXT,
    step_id        INTEGER,             -- the first event of its step; NULL if it is part of none
    facts          TEXT,                -- JSON of numbers, ids and fixed words, which outlive an erasure
    payload_digest BLOB,                -- SHA-256 of salt and body; NULL without a payload
    hash           BLOB NOT NULL        -- SHA-256 of the previous hash, this header and the file changes
);
CREATE UNIQUE INDEX event_by_key ON event_log (key) WHERE key IS NOT NULL;

CREATE TABLE event_payloads (
    -- Record: the text of an event, kept apart so that it can be erased without breaking the chain.
    event_id INTEGER PRIMARY KEY REFERENCES event_log,
    salt     BLOB NOT NULL, -- goes with the body, so that an erased one cannot be guessed from its digest
    body     TEXT NOT NULL  -- a JSON object, secrets masked
);

CREATE TABLE erased_payloads (
    -- Record: the event that first erased each payload, in whole or in part.
    event_id     INTEGER PRIMARY KEY REFERENCES event_log,
    tombstone_id INTEGER NOT NULL REFERENCES event_log
);

CREATE TABLE change_log (
    -- Record: what an event saw change on disk. A workspace's files at an event are the last change of each path.
    event_id     INTEGER NOT NULL REFERENCES event_log,
    path         BLOB NOT NULL,    -- relative to the workspace, exact bytes
    workspace_id INTEGER NOT NULL, -- as in the event
    step_id      INTEGER NOT NULL, -- as in the event
    change       TEXT NOT NULL,    -- added, modified, deleted, revealed or skipped
    old_sha256   BLOB,             -- as sha256, before the change
    old_mode     INTEGER,
    old_size     INTEGER,
    sha256       BLOB,             -- of the bytes or a link's target; empty for a folder; NULL if absent or not captured
    mode         INTEGER,          -- st_mode, type included; NULL if absent
    size         INTEGER,          -- bytes
    certain      INTEGER NOT NULL, -- 0 if another step may have made the change
    private      INTEGER NOT NULL, -- 1 if the content is for restoring only
    reason       TEXT,             -- why skipped: too_large, unreadable or ignored; or `named`: ignored, but named by a tool
    escaped_path TEXT,             -- the path as it is shown, where that differs from its bytes
    PRIMARY KEY (event_id, path)
) WITHOUT ROWID;
CREATE INDEX change_by_path ON change_log (workspace_id, path, event_id);

CREATE TRIGGER event_log_no_update BEFORE UPDATE ON event_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_log_no_delete BEFORE DELETE ON event_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_log_no_replace BEFORE INSERT ON event_log
-- REPLACE deletes the old row without firing the trigger above.
WHEN NEW.id <= (SELECT max(id) FROM event_log) OR EXISTS (SELECT 1 FROM event_log WHERE key = NEW.key)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER event_payloads_no_update BEFORE UPDATE ON event_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_payloads_no_delete BEFORE DELETE ON event_payloads
WHEN NOT EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = OLD.event_id)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_payloads_no_replace BEFORE INSERT ON event_payloads
-- An erasure may leave a redacted payload in place of the one that it deleted. Its tombstone holds the new digest.
WHEN NEW.event_id <= (SELECT max(event_id) FROM event_payloads) AND (
    EXISTS (SELECT 1 FROM event_payloads WHERE event_id = NEW.event_id)
    OR NOT EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = NEW.event_id)
)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER erased_payloads_no_update BEFORE UPDATE ON erased_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER erased_payloads_no_delete BEFORE DELETE ON erased_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER erased_payloads_no_replace BEFORE INSERT ON erased_payloads
WHEN EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = NEW.event_id)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER change_log_no_update BEFORE UPDATE ON change_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER change_log_no_delete BEFORE DELETE ON change_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER change_log_no_replace BEFORE INSERT ON change_log
WHEN NEW.event_id < (SELECT max(id) FROM event_log)
    OR EXISTS (SELECT 1 FROM change_log WHERE event_id = NEW.event_id AND path = NEW.path)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
