-- Format 1. Every statement can run again on an existing palace.

CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The record --------------------------------------------------------------------------------------------

-- The ways a project is recognised: `remote:<host/path>` or `folder:<path>`.
CREATE TABLE IF NOT EXISTS projects (identity TEXT PRIMARY KEY, wing TEXT NOT NULL) WITHOUT ROWID;

-- One thing that was said or done: a message, a tool call, a tool's output or a note.
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    slot BLOB NOT NULL,        -- what a hook and a transcript agree on for the same entry
    nth INTEGER NOT NULL,      -- tells apart the entries of one slot, such as a repeated "yes"
    from_hook INTEGER NOT NULL, -- 1 until a transcript confirms it
    wing TEXT NOT NULL,
    room TEXT NOT NULL,
    role TEXT NOT NULL,
    kind TEXT NOT NULL,
    session_id TEXT,
    agent_id TEXT,             -- set for a subagent's entries
    authored_at REAL NOT NULL, -- Unix time
    source_file TEXT,
    source_line INTEGER,
    tool TEXT,
    target TEXT,               -- the command, path or address that the tool was given
    call_id TEXT,              -- joins a tool's call and its result
    chars INTEGER NOT NULL,
    UNIQUE (slot, nth)
);
CREATE INDEX IF NOT EXISTS entries_in_session ON entries (session_id, authored_at);
CREATE INDEX IF NOT EXISTS entries_in_wing ON entries (wing, kind, authored_at);

-- An entry's text in passages. Joined in `part` order they give it back exactly.
CREATE TABLE IF NOT EXISTS drawers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drawer_id TEXT NOT NULL UNIQUE,
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    part INTEGER NOT NULL,
    chars INTEGER NOT NULL,
    asks INTEGER NOT NULL AS (substr(rtrim(text, char(9, 10, 13, 32)), -1) IN ('?', '？')) STORED,
    text TEXT NOT NULL,
    UNIQUE (entry, part)
);

-- A hash of every copy of an entry that has been filed. It makes redelivery, forks and mining again harmless.
CREATE TABLE IF NOT EXISTS copies (hash BLOB PRIMARY KEY) WITHOUT ROWID;

-- How far each source file has been read.
CREATE TABLE IF NOT EXISTS cursors (
    path TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    offset INTEGER NOT NULL,
    line INTEGER NOT NULL,
    records INTEGER NOT NULL,
    fingerprint BLOB NOT NULL, -- of the bytes already read, to notice a rewritten file
    state TEXT NOT NULL        -- JSON: what the reader must remember between reads
);

-- Derived from the record, and rebuildable ---------------------------------------------------------------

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

-- Sentences of a main conversation that state a decision or leave something open.
CREATE TABLE IF NOT EXISTS statements (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,    -- the sentence is text[start:end] of the drawer, in characters
    end INTEGER NOT NULL,
    category TEXT NOT NULL,    -- `decision` or `open`
    voice TEXT NOT NULL,       -- whose words they are: `user` or `assistant`
    firm INTEGER NOT NULL,     -- 1 for an outright statement, 0 for a passing one
    wing TEXT NOT NULL,        -- copied from the entry, like the time, so that one index finds the latest
    authored_at REAL NOT NULL,
    PRIMARY KEY (drawer, start)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS statements_latest ON statements (wing, category, voice, firm, authored_at);

-- The main conversations, so that a briefing never has to step over subagents' entries.
CREATE INDEX IF NOT EXISTS main_in_wing ON entries (wing, kind, role, authored_at) WHERE agent_id IS NULL;
CREATE INDEX IF NOT EXISTS main_in_session ON entries (session_id, wing, kind, role, authored_at)
    WHERE agent_id IS NULL;
