-- Derived tables. Replaying the record fills them again.

CREATE TABLE workspace_rows (
    -- Derived: a directory that is recorded here.
    id             INTEGER PRIMARY KEY,  -- 1 is the one that holds the recorder
    uid            TEXT NOT NULL UNIQUE, -- random; survives a move
    name           TEXT NOT NULL,
    path           TEXT NOT NULL,        -- where it was last seen, escaped
    parent_id      INTEGER,
    base_event_id  INTEGER,              -- the parent's event from which it began
    base_step_id   INTEGER,
    created_at     TEXT NOT NULL,
    removed_at     TEXT,
    first_event_id INTEGER,              -- its first snapshot; no files are known before it
    in_gap         INTEGER NOT NULL DEFAULT 0, -- 1 from a missed scan until the next good one
    git_branch     TEXT,
    git_commit     TEXT,
    reflog_size    INTEGER               -- bytes of HEAD's reflog already read
);

CREATE TABLE session_rows (
    -- Derived: one conversation with an agent or subagent.
    id              TEXT PRIMARY KEY,
    agent           TEXT NOT NULL,
    external_id     TEXT,             -- the agent's own id for it
    parent_id       TEXT,             -- the session that started it, or that it carries on from
    is_subagent     INTEGER NOT NULL,
    workspace_id    INTEGER NOT NULL,
    origin          TEXT NOT NULL,    -- of its first event; import only while nothing else has reported it
    host            TEXT,
    name            TEXT,
    description     TEXT,
    mode            TEXT,             -- chat, plan or act, if someone set it
    status          TEXT NOT NULL,    -- active, completed or interrupted
    started_at      TEXT NOT NULL,
    ended_at        TEXT,
    event_id        INTEGER NOT NULL, -- the event that last began or reopened it
    pid             INTEGER,          -- the agent's process, if known
    process_started INTEGER,          -- that process's start, in clock ticks since boot
    plan_id         INTEGER,          -- the plan that it last changed or was briefed on
    continues       INTEGER,          -- 1 if it took over from its parent on purpose, 0 if it was only briefed
    discarded_event_id INTEGER        -- up to here, it is not offered for resuming
) WITHOUT ROWID;
CREATE INDEX active_sessions ON session_rows (workspace_id) WHERE status = 'active';
CREATE INDEX sessions_by_parent ON session_rows (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE step_rows (
    -- Derived: a line of `devs log`.
    id              INTEGER PRIMARY KEY, -- its first event
    end_event_id    INTEGER NOT NULL,    -- its last event so far
    at              TEXT NOT NULL,
    workspace_id    INTEGER NOT NULL,
    session_id      TEXT,
    seq             INTEGER,             -- 1, 2, 3 within the session
    prompt_id       INTEGER,             -- the prompt that it answers; a prompt's own id
    kind            TEXT NOT NULL,       -- the first event's kind, up to the dot
    agent           TEXT,
    author          TEXT,
    git_branch      TEXT,
    git_commit      TEXT,
    summary         TEXT NOT NULL,
    status          TEXT,                -- of a tool call or a write: running, ok, error, denied or interrupted
    result_event_id INTEGER,             -- the event that gave the status
    imported        INTEGER NOT NULL,    -- 1 if it came from a transcript, and so has no file state
    changed         INTEGER NOT NULL,    -- 1 if it changed files, inside the workspace or not
    gap             INTEGER NOT NULL     -- 1 if the files as of this step were not captured
);
CREATE UNIQUE INDEX steps_by_session ON step_rows (session_id, seq) WHERE session_id IS NOT NULL;
CREATE INDEX steps_by_kind ON step_rows (kind);
CREATE INDEX running_steps ON step_rows (workspace_id) WHERE status = 'running' AND NOT imported;
CREATE INDEX imported_steps ON step_rows (at) WHERE imported;
CREATE INDEX prompts_by_time ON step_rows (session_id, at) WHERE kind = 'prompt';
CREATE INDEX changing_steps ON step_rows (workspace_id) WHERE changed;
CREATE INDEX gap_steps ON step_rows (workspace_id) WHERE gap;

CREATE TABLE current_files (
    -- Derived: the last change of every path that exists and is in view.
    workspace_id INTEGER NOT NULL,
    folder       BLOB NOT NULL, -- the path's parent; empty at the root
    path         BLOB NOT NULL,
    sha256       BLOB,          -- this and the rest as in change_log
    mode         INTEGER NOT NULL,
    size         INTEGER NOT NULL,
    private      INTEGER NOT NULL,
    reason       TEXT,
    PRIMARY KEY (workspace_id, folder, path)
) WITHOUT ROWID;
CREATE INDEX unusual_files ON current_files (workspace_id) WHERE private OR reason IS NOT NULL;

CREATE TABLE snapshot_rows (
    -- Derived: a save point.
    step_id      INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    name         TEXT,
    message      TEXT
);
CREATE INDEX snapshots_by_name ON snapshot_rows (name) WHERE name IS NOT NULL;

CREATE TABLE reversals (
    -- Derived: what an undo, redo or restore took back. It stays taken back until that step is itself reversed.
    step_id    INTEGER NOT NULL,
    by_step_id INTEGER NOT NULL,
    path       BLOB NOT NULL, -- empty for the whole step
    PRIMARY KEY (step_id, by_step_id, path)
) WITHOUT ROWID;

CREATE TABLE head_moves (
    -- Derived: each move of git's HEAD that a scan saw.
    event_id     INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    step_id      INTEGER,       -- the tool call that did it, if one did
    move         TEXT NOT NULL, -- commit, switch, pull, merge, reset or rebase
    old_branch   TEXT,
    old_commit   TEXT,
    branch       TEXT,
    git_commit   TEXT
);

CREATE TABLE usage_rows (
    -- Derived: the tokens of one model response.
    response      TEXT PRIMARY KEY, -- a digest of its id
    session_id    TEXT NOT NULL,
    at            TEXT NOT NULL,
    model         TEXT,
    input_tokens  INTEGER NOT NULL, -- cached ones included
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL  -- reasoning included
) WITHOUT ROWID;

CREATE TABLE folder_cache (
    -- Cache: each folder as the last scan saw it. Only a scan fills it.
    id            INTEGER PRIMARY KEY,
    workspace_id  INTEGER NOT NULL,
    folder        BLOB NOT NULL,
    signature     BLOB NOT NULL, -- a digest of names and stats; empty if a stat was too fresh to trust
    rules_above   BLOB NOT NULL, -- a digest of the ignore rules that reach the folder
    rules_below   BLOB NOT NULL, -- the same, with its own .gitignore
    tracked_stamp BLOB,          -- git's index at the time, if any entry's fate depends on it
    children      BLOB NOT NULL, -- the subfolders in view, NUL between them
    names         BLOB NOT NULL, -- every entry, ignored ones too, NUL between them
    stats         BLOB NOT NULL, -- a packed stat for each
    in_view       BLOB NOT NULL, -- a byte for each
    UNIQUE (workspace_id, folder)
);
CREATE INDEX folders_by_tracked_stamp ON folder_cache (workspace_id, tracked_stamp, folder)
WHERE tracked_stamp IS NOT NULL;
