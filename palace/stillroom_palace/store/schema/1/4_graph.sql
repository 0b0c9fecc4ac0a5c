-- The knowledge graph, diaries, and the fixes that errors have had.

-- An entity has no row of its own: it exists while a fact names it, so nothing outlives a forgotten drawer.
CREATE TABLE IF NOT EXISTS facts (
    id INTEGER PRIMARY KEY,
    fact_id TEXT NOT NULL UNIQUE, -- the same after a rebuild
    triple BLOB NOT NULL,      -- a hash of wing, subject, predicate and object
    subject TEXT NOT NULL,     -- as it was written
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    subject_id TEXT NOT NULL,  -- normalised
    object_id TEXT NOT NULL,
    context TEXT,
    wing TEXT,                 -- NULL if it holds in every wing
    origin TEXT NOT NULL,      -- `stated`, or the pass that derived it
    valid_from REAL,
    valid_to REAL,
    superseded_by TEXT,
    source INTEGER REFERENCES drawers ON DELETE CASCADE,
    start INTEGER              -- for a decision, where its sentence starts in the source
);
CREATE INDEX IF NOT EXISTS facts_of_subject ON facts (subject_id, valid_from);
CREATE INDEX IF NOT EXISTS facts_of_object ON facts (object_id, valid_from);
CREATE INDEX IF NOT EXISTS facts_of_triple ON facts (triple);
CREATE INDEX IF NOT EXISTS facts_of_source ON facts (source);
CREATE INDEX IF NOT EXISTS facts_of_origin ON facts (origin, wing, predicate, valid_from);

-- Someone's own statement only cites its source, and stays when that goes.
CREATE TRIGGER IF NOT EXISTS stated_facts_stay BEFORE DELETE ON drawers BEGIN
    UPDATE facts SET source = NULL WHERE source = old.id AND +origin = 'stated';
END;

-- When a user said that a triple stopped holding. Kept apart from the facts, to outlast a rebuild.
CREATE TABLE IF NOT EXISTS invalidations (
    triple BLOB NOT NULL,
    ended_at REAL NOT NULL,
    PRIMARY KEY (triple, ended_at)
) WITHOUT ROWID;

-- The sentences that those invalidations end: a decision, and what repeated it. Derived.
CREATE TABLE IF NOT EXISTS withdrawals (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    ended_at REAL NOT NULL,
    PRIMARY KEY (drawer, start, end, ended_at)
) WITHOUT ROWID;
-- Those whose time has come. SQLite's clock is cut to whole seconds.
CREATE VIEW IF NOT EXISTS withdrawn AS SELECT * FROM withdrawals WHERE ended_at < strftime('%s', 'now') + 1;

-- The commands that removed a dependency. They may be filed before the one that added it.
CREATE TABLE IF NOT EXISTS removals (
    call INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    triple BLOB NOT NULL,
    ended_at REAL NOT NULL,
    PRIMARY KEY (call, triple)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS removals_of_triple ON removals (triple);

-- Read facts from here: `ended_at` and `replaced_by` take in invalidations, removals and supersessions.
CREATE VIEW IF NOT EXISTS dated_facts AS
SELECT f.*, d.drawer_id,
    nullif(min(
        coalesce(f.valid_to, 9e999),
        coalesce(max(later_entry.authored_at, f.valid_from), 9e999),
        coalesce((
            SELECT min(ended_at) FROM invalidations i
            WHERE i.triple = f.triple AND i.ended_at >= coalesce(f.valid_from, i.ended_at)
        ), 9e999),
        coalesce((SELECT min(ended_at) FROM removals r WHERE r.triple = f.triple AND r.ended_at > f.valid_from), 9e999)
    ), 9e999) AS ended_at,
    coalesce(f.superseded_by, 'drawer:' || later.drawer_id) AS replaced_by
FROM facts f
LEFT JOIN drawers d ON d.id = f.source
LEFT JOIN drawers later ON later.id = (
    -- What was replaced may be a clause within the decision's sentence.
    SELECT successor FROM supersessions s WHERE s.drawer = f.source
    AND s.start >= f.start AND s.start < f.start + length(f.object) - length('decision:')
)
LEFT JOIN entries later_entry ON later_entry.id = later.entry;

-- Both are normalised names, and `entity` is never itself an alias.
CREATE TABLE IF NOT EXISTS aliases (alias TEXT PRIMARY KEY, entity TEXT NOT NULL) WITHOUT ROWID;

-- The tunnels that users added. Those between rooms of one name are found when asked for.
CREATE TABLE IF NOT EXISTS tunnels (
    wing TEXT NOT NULL,
    room TEXT NOT NULL,
    to_wing TEXT NOT NULL,
    to_room TEXT NOT NULL,
    label TEXT,
    PRIMARY KEY (wing, room, to_wing, to_room)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS diaries (
    id INTEGER PRIMARY KEY,
    entry_id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    topic TEXT NOT NULL,
    wing TEXT,
    written_at REAL NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS diaries_latest ON diaries (written_at);

-- The shell commands whose outcome is known. A fix is the stretch from a failed run to one that passed.
CREATE TABLE IF NOT EXISTS runs (
    call INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    result INTEGER REFERENCES drawers ON DELETE CASCADE,
    passed INTEGER NOT NULL,
    error BLOB                 -- a hash of the wing and the error's identity, if it has one
);
CREATE INDEX IF NOT EXISTS runs_of_result ON runs (result);
CREATE INDEX IF NOT EXISTS runs_of_error ON runs (error) WHERE error IS NOT NULL;

-- Commands with no result so far. It may be still to come, or they may have passed in silence.
CREATE TABLE IF NOT EXISTS open_calls (
    call INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    session_id TEXT
);
CREATE INDEX IF NOT EXISTS open_calls_in_session ON open_calls (session_id);
