-- What a transcript itself says of an entry. They are part of the record.

ALTER TABLE entries ADD COLUMN branch TEXT;                         -- the git branch at the time, if known
ALTER TABLE entries ADD COLUMN headless INTEGER NOT NULL DEFAULT 0; -- 1 if a program, not a person, ran the session
ALTER TABLE entries ADD COLUMN rewound INTEGER NOT NULL DEFAULT 0;  -- 1 if the user went back to before it

-- The subagents that a rewound turn started. Their own transcripts do not show it, and may be read later.
CREATE TABLE rewound_agents (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
) WITHOUT ROWID;

-- What was taken back replaces no decision, settles nothing and is no fact, whichever pass reads it.
CREATE VIEW rewound_drawers AS SELECT d.id FROM drawers d JOIN entries e ON e.id = d.entry WHERE e.rewound;
CREATE TRIGGER no_rewound_claim BEFORE INSERT ON claims
    WHEN EXISTS (SELECT 1 FROM rewound_drawers WHERE id = new.drawer) BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER no_rewound_fact BEFORE INSERT ON facts
    WHEN new.origin != 'stated' AND EXISTS (SELECT 1 FROM rewound_drawers WHERE id = new.source)
    BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER no_rewound_loose_end BEFORE INSERT ON loose_ends
    WHEN EXISTS (SELECT 1 FROM rewound_drawers WHERE id = new.drawer) BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER no_rewound_resolver BEFORE UPDATE OF resolver ON loose_ends
    WHEN EXISTS (SELECT 1 FROM rewound_drawers WHERE id = new.resolver) BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER no_rewound_removal BEFORE INSERT ON removals
    WHEN EXISTS (SELECT 1 FROM rewound_drawers WHERE id = new.call) BEGIN SELECT raise(IGNORE); END;

-- The transcripts that were read before there were marks, until they have been read for those.
CREATE TABLE unmarked (path TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO unmarked SELECT path, source FROM cursors WHERE source IN ('claude-code', 'codex', 'gemini');

-- The entries whose own time lay in the future, and that were given an earlier one. A rebuild must keep it.
CREATE TABLE misdated (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    stated_at REAL NOT NULL,
    noticed_at REAL NOT NULL,
    placed INTEGER NOT NULL DEFAULT 0 -- 1 once its wing had a sound session to put it before
);
CREATE INDEX entries_in_time ON entries (authored_at);
