-- Contents: the versions of files. Retention and erasure drop rows here.

CREATE TABLE contents (
    -- Contents: one version of a file, or one piece of a large version.
    id        INTEGER PRIMARY KEY,
    sha256    BLOB NOT NULL UNIQUE,        -- of the plain bytes
    size      INTEGER NOT NULL,            -- of the plain bytes
    codec     TEXT NOT NULL,               -- raw; zstd; zstd-prefix, with the base's bytes as prefix; or pieces
    base_id   INTEGER REFERENCES contents, -- for zstd-prefix
    depth     INTEGER NOT NULL,            -- at most this many bases lie beneath it
    stored_at TEXT NOT NULL,
    data      BLOB NOT NULL                -- empty for pieces
);
CREATE INDEX contents_by_base ON contents (base_id) WHERE base_id IS NOT NULL;

CREATE TABLE content_pieces (
    -- Contents: the pieces that, joined in order, give a version whose codec is `pieces`.
    content_id INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
    number     INTEGER NOT NULL, -- from 0
    piece_id   INTEGER NOT NULL REFERENCES contents,
    PRIMARY KEY (content_id, number)
) WITHOUT ROWID;
CREATE INDEX content_pieces_by_piece ON content_pieces (piece_id);
