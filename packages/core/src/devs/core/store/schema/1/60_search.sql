-- The text index. It is filled when someone searches, and `devs.core.search.writer.clear` empties it.

CREATE TABLE search_progress (
    -- Cache: `generation`, random and new each time the index is emptied; `layout`, the version of its chunks and
    -- words; `history` and `files <workspace id>`, the last event taken in.
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE search_documents (
    -- Cache: one version of a file, which workspaces share, or one step.
    id       INTEGER PRIMARY KEY,
    path     BLOB,          -- of a file
    sha256   BLOB,
    language TEXT,
    step_id  INTEGER,       -- of a step
    entries  BLOB NOT NULL  -- each chunk's masked text and words; zstd, with that version of the file as its prefix
);
CREATE UNIQUE INDEX search_documents_by_file ON search_documents (sha256, path) WHERE path IS NOT NULL;
CREATE UNIQUE INDEX search_documents_by_step ON search_documents (step_id) WHERE step_id IS NOT NULL;

CREATE TABLE search_files (
    -- Cache: the version of each file that the index holds for a workspace.
    path         BLOB NOT NULL,
    workspace_id INTEGER NOT NULL,
    sha256       BLOB NOT NULL,
    document_id  INTEGER, -- NULL for a file that is not for reading, such as a binary
    PRIMARY KEY (path, workspace_id)
) WITHOUT ROWID;

CREATE TABLE search_chunks (
    -- Cache: a piece of a document. Its id is its rowid in search_code or search_history.
    id          INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so that "embedded up to here" stays true
    document_id INTEGER NOT NULL,
    position    INTEGER NOT NULL, -- among the document's entries, from 0
    key         INTEGER,          -- of its vector; NULL if it gets none
    names       TEXT NOT NULL     -- what it defines, one a line
);
CREATE INDEX search_chunks_by_document ON search_chunks (document_id);
CREATE INDEX search_chunks_by_key ON search_chunks (key) WHERE key IS NOT NULL;

CREATE VIRTUAL TABLE search_code USING fts5(
    -- Cache: the words of each chunk of a file, with identifiers split.
    names, place, body, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE VIRTUAL TABLE search_history USING fts5(
    -- Cache: the same for each chunk of a step.
    names, place, body, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
