-- Where in git each workspace began, and what has been exported to git.

CREATE TABLE workspace_origins (
    -- Derived: how a workspace other than the first stands to git.
    workspace_id INTEGER PRIMARY KEY,
    stamp        INTEGER, -- only for a linked worktree: from its name and when git made it, to tell it from an earlier one
    base_commit  TEXT     -- the commit that it was checked out from, or that its parent was on
);

CREATE TABLE git_commit_rows (
    -- Derived: a commit made by `devs git export`.
    branch       TEXT NOT NULL,
    event_id     INTEGER NOT NULL, -- its tree holds the files as of this event
    workspace_id INTEGER NOT NULL,
    step_id      INTEGER NOT NULL, -- the last step in it
    git_commit   TEXT NOT NULL,
    PRIMARY KEY (branch, event_id)
) WITHOUT ROWID;

CREATE VIEW git_commits AS
SELECT -- Which commit each exported step became. A commit of a turn or snapshot is listed under its last step.
    c.step_id, w.name AS workspace, c.branch, c.git_commit
FROM git_commit_rows c LEFT JOIN workspace_rows w ON w.id = c.workspace_id;
