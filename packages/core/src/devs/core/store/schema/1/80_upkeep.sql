-- What retention, erasure and recovery have dropped.

CREATE TABLE content_drops (
    -- Derived: each event after which some file versions are no longer held.
    event_id INTEGER PRIMARY KEY,
    pruned   INTEGER NOT NULL, -- 1 for retention; 0 for an erasure or a loss, whose facts list the hashes
    through  INTEGER NOT NULL  -- none of those versions was on disk, as far as is recorded, after this event
);
