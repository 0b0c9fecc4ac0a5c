-- What users keep asking for. All of it is derived, and names places in drawers instead of copying their text.

-- The user's messages, each whole and clause by clause.
CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    whole INTEGER NOT NULL,    -- 1 for a message, which goes on past `end` if it has more drawers
    vector BLOB                -- float16. NULL until the model has seen it, and empty if it goes by words
);
CREATE INDEX requests_of_drawer ON requests (drawer);
CREATE INDEX requests_pending ON requests (id) WHERE vector IS NULL;

-- Drawers whose wing must be searched again for habits and routines.
CREATE TABLE unsettled (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    due INTEGER NOT NULL       -- 0 while more vectors are about to come, 2 once the search has begun
);

-- The evidence of each habit and routine.
CREATE TABLE recurrences (
    wing TEXT NOT NULL,
    kind TEXT NOT NULL,
    lesson INTEGER NOT NULL,   -- its place among the wing's lessons of that kind, best first
    place INTEGER NOT NULL,    -- the best to quote comes first
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    part TEXT NOT NULL,        -- `asked`, or `ran` for a routine's command
    moment TEXT NOT NULL,      -- what came just before, as `work.Moment` names it
    PRIMARY KEY (wing, kind, lesson, place)
) WITHOUT ROWID;
CREATE INDEX recurrences_of_drawer ON recurrences (drawer);

CREATE TRIGGER forgotten_evidence BEFORE DELETE ON drawers
WHEN EXISTS (SELECT 1 FROM recurrences WHERE drawer = old.id) BEGIN
    INSERT OR REPLACE INTO unsettled
    SELECT others.drawer, 1 FROM recurrences own JOIN recurrences others USING (wing, kind, lesson)
    WHERE own.drawer = old.id AND others.drawer != old.id;
END;

CREATE TRIGGER marked_request AFTER UPDATE OF headless, rewound, session_id ON entries
WHEN (new.role = 'user' OR new.kind = 'feedback')
AND (new.headless, new.rewound, new.session_id) IS NOT (old.headless, old.rewound, old.session_id) BEGIN
    INSERT OR REPLACE INTO unsettled SELECT id, 1 FROM drawers WHERE entry = new.id AND part = 0;
END;

CREATE TRIGGER ended_requests AFTER INSERT ON session_ends BEGIN
    INSERT INTO unsettled SELECT id, 1 FROM drawers WHERE part = 0 AND entry = (
        SELECT id FROM entries WHERE session_id = new.session_id ORDER BY authored_at DESC LIMIT 1
    ) ON CONFLICT DO UPDATE SET due = 1;
END;
