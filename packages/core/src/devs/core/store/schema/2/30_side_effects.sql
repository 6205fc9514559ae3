-- What steps did beyond the recorded files.

CREATE TABLE side_effect_rows (
    -- Derived: something that a step did to ignored data, a database, git, or anything outside the project.
    step_id     INTEGER NOT NULL,
    event_id    INTEGER NOT NULL,
    position    INTEGER NOT NULL, -- within the event
    kind        TEXT NOT NULL,    -- ignored, database, git, outside or irreversible
    target      TEXT NOT NULL,    -- an escaped path, a ref, or the name of what was at stake
    change      TEXT NOT NULL,    -- such as deleted, modified or created
    size        INTEGER,          -- bytes that were replaced or deleted
    restorable  INTEGER NOT NULL, -- 1 if undo can reverse all of it
    destructive INTEGER NOT NULL, -- 1 if something was lost, so that a bare undo picks the step
    on_request  INTEGER NOT NULL, -- 1 if only `undo --git` reverses it
    entry       TEXT,             -- its entry in the vault, until that is dropped
    note        TEXT,             -- a few words more; if it is not restorable, why
    details     TEXT,             -- JSON, for the resource that made it
    PRIMARY KEY (step_id, event_id, position)
) WITHOUT ROWID;
CREATE INDEX side_effects_by_entry ON side_effect_rows (entry) WHERE entry IS NOT NULL;

CREATE VIEW side_effects AS
SELECT -- What steps did beyond the recorded files. `kind` is ignored, database, git, outside or irreversible.
    step_id, kind, target, change, size, restorable, note
FROM side_effect_rows ORDER BY event_id, position;
