-- What a version of a file does not say about it.

CREATE TABLE identity_cache (
    -- Cache: the paths that, when last seen, had hard links or an owner other than their folder's. It outlasts a path.
    workspace_id INTEGER NOT NULL,
    path_digest  BLOB NOT NULL,
    uid          INTEGER, -- NULL if the owner is the folder's
    gid          INTEGER,
    is_linked    INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, path_digest)
) WITHOUT ROWID;
