-- What was forgotten. None of it is derived: a rebuild must keep it.

-- Hashes by which an erased entry is known when it arrives again. `store/tombstones.py` has the rules.
CREATE TABLE IF NOT EXISTS tombstones (
    hash BLOB NOT NULL,
    at REAL NOT NULL,
    awaited INTEGER NOT NULL DEFAULT 0, -- 1 while a transcript has yet to bring what a hook reported
    PRIMARY KEY (hash, at)
) WITHOUT ROWID;

-- The erasure under way, so that it can go on after a crash. The order goes before the file is rewritten.
CREATE TABLE IF NOT EXISTS erasure (id INTEGER PRIMARY KEY CHECK (id = 1), "order" TEXT);

-- The entries that it has yet to deal with.
CREATE TABLE IF NOT EXISTS condemned (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    chars INTEGER NOT NULL,    -- the entry's length when it was chosen
    parts TEXT NOT NULL        -- JSON: the drawers that go
);

CREATE INDEX IF NOT EXISTS embeddings_of_vector ON embeddings (vector) WHERE vector IS NOT NULL;
CREATE INDEX IF NOT EXISTS members_of_cluster ON clustered (cluster);
