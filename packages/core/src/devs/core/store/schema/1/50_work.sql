-- Plans, scoped state, and what agents have been told.

CREATE TABLE plan_rows (
    -- Derived: a plan as it now stands.
    id             INTEGER PRIMARY KEY,
    workspace_id   INTEGER NOT NULL,
    title          TEXT NOT NULL,
    overview       TEXT NOT NULL,
    status         TEXT NOT NULL,    -- draft, approved, running, paused, interrupted, completed or discarded
    mirrored       INTEGER NOT NULL, -- 1 if it follows an agent's own todo list
    session_id     TEXT,             -- the last session that changed it
    first_event_id INTEGER NOT NULL,
    event_id       INTEGER NOT NULL, -- its last change
    updated_at     TEXT NOT NULL
);
CREATE INDEX plans_by_change ON plan_rows (workspace_id, event_id);
CREATE INDEX unfinished_plans ON plan_rows (workspace_id, event_id) WHERE status NOT IN ('completed', 'discarded');

CREATE TABLE task_rows (
    -- Derived: a task of a plan.
    plan_id           INTEGER NOT NULL,
    number            INTEGER NOT NULL, -- from 1
    title             TEXT NOT NULL,
    description       TEXT NOT NULL,
    files             TEXT NOT NULL,    -- a JSON array of paths
    external_id       TEXT,             -- its id in an agent's own list
    status            TEXT NOT NULL,    -- pending, running, done, failed or skipped
    depends_on        TEXT NOT NULL,    -- a JSON array of task numbers
    sessions          TEXT NOT NULL,    -- a JSON array of the sessions that worked on it
    started_event_id  INTEGER,
    finished_event_id INTEGER,
    step_id           INTEGER,          -- its checkpoint, once it is done
    PRIMARY KEY (plan_id, number)
) WITHOUT ROWID;

CREATE TABLE plan_events (
    -- Derived: the events of each plan. Applied in order, they give the plan at any moment.
    plan_id  INTEGER NOT NULL,
    event_id INTEGER NOT NULL,
    PRIMARY KEY (plan_id, event_id)
) WITHOUT ROWID;

CREATE TABLE state_rows (
    -- Derived: each change of a saved value. The key and the value are in the event's payload.
    owner    TEXT NOT NULL, -- a session's id, or a workspace's number
    slot     TEXT NOT NULL, -- a digest of the key
    event_id INTEGER NOT NULL,
    PRIMARY KEY (owner, slot, event_id)
) WITHOUT ROWID;

CREATE TABLE notice_rows (
    -- Derived: the last thing of each kind that a session's agent was told.
    session_id TEXT NOT NULL,
    about      TEXT NOT NULL,    -- undo, loop, briefing, launch, or compaction while a briefing is owed
    step_id    INTEGER NOT NULL, -- the step in question
    PRIMARY KEY (session_id, about)
) WITHOUT ROWID;

CREATE INDEX live_sessions_by_start ON session_rows (workspace_id, event_id)
WHERE origin != 'import' AND NOT is_subagent AND agent != 'run';

CREATE VIEW plans AS
SELECT -- What was to be done, whether written with `devs plan` or in an agent's own todo list.
    p.id, p.title, p.status, p.overview, w.name AS workspace, p.session_id, p.mirrored, p.updated_at
FROM plan_rows p LEFT JOIN workspace_rows w ON w.id = p.workspace_id;

CREATE VIEW tasks AS
SELECT -- `step_id` is the checkpoint of a task that is done. `files` and `depends_on` are JSON arrays.
    plan_id, number, title, status, step_id, description, files, depends_on
FROM task_rows;
