-- Undoing single lines of a step.

CREATE TABLE line_reversals (
    -- Derived: an undo took back some of the lines that a step changed in a file. If all, `reversals` says so too.
    step_id    INTEGER NOT NULL,
    by_step_id INTEGER NOT NULL,
    path       BLOB NOT NULL,
    PRIMARY KEY (step_id, by_step_id, path)
) WITHOUT ROWID;
CREATE INDEX line_reversals_by_undo ON line_reversals (by_step_id);
