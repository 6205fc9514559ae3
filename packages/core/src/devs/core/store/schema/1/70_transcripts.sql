-- What has been read of the agents' transcripts. Empty these together: the next import then reads all again.

CREATE TABLE transcript_bookmarks (
    -- Cache: where the last read of a transcript stopped.
    file     BLOB PRIMARY KEY, -- a digest of its path
    bookmark TEXT NOT NULL     -- JSON: byte offset, line, a digest of the bytes before, and the reader's state
) WITHOUT ROWID;

CREATE TABLE transcript_records (
    -- Cache: the first session seen to hold each record. A fork's transcript repeats its parent's.
    record  INTEGER PRIMARY KEY, -- 64 bits of a digest of its id
    session INTEGER NOT NULL     -- 32 bits of a digest of the agent's id for the session
);

CREATE TABLE transcript_matches (
    -- Cache: what a transcript and a hook both reported, under no common id.
    key     BLOB PRIMARY KEY,       -- a digest of the transcript's id for it
    step_id INTEGER NOT NULL UNIQUE -- the hook's step
) WITHOUT ROWID;
