-- The record. The files of this folder run in name order, and each statement can run again.

CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The ways a project is recognised: `remote:<host/path>` or `folder:<path>`. Each mined checkout adds
-- a `checkout:` row, which `sources/project_files/checkouts.py` describes.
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

-- The main conversations, so that a briefing never has to step over subagents' entries.
CREATE INDEX IF NOT EXISTS main_in_wing ON entries (wing, kind, role, authored_at) WHERE agent_id IS NULL;
CREATE INDEX IF NOT EXISTS main_in_session ON entries (session_id, wing, kind, role, authored_at)
    WHERE agent_id IS NULL;
