-- Keywords and vectors: derived from the record, and rebuildable.

-- Rows are drawers. `terms.py` does the tokenising, so FTS5 only has to split at spaces.
CREATE VIRTUAL TABLE IF NOT EXISTS keywords USING fts5 (
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '-_./:@+#'"
);

-- One vector for each distinct text, all from the model that `meta` names.
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    vector BLOB NOT NULL,      -- float32, unit length
    positions BLOB NOT NULL,   -- uint16: where in the text each of the model's word pieces ends
    signs BLOB NOT NULL        -- each piece's vector, one bit a dimension
);

-- The drawers that should have a vector. Those that have none yet are the backfill's work.
CREATE TABLE IF NOT EXISTS embeddings (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    priority INTEGER NOT NULL,
    vector INTEGER
);
CREATE INDEX IF NOT EXISTS embeddings_pending ON embeddings (priority, drawer DESC) WHERE vector IS NULL;
