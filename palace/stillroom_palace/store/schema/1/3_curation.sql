-- What curation has made of the record.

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

-- Drawers of entries that were read and hold no sign of any category, so that appraisal need not read them again.
CREATE TABLE IF NOT EXISTS unremarkable (drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE);

-- The rubric's verdict on a drawer. A drawer without a row has no category, and the rubric's base importance.
CREATE TABLE IF NOT EXISTS appraisals (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    category TEXT,
    importance REAL NOT NULL
);

CREATE TABLE IF NOT EXISTS tags (
    tag TEXT NOT NULL,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    PRIMARY KEY (tag, drawer)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS tags_of_drawer ON tags (drawer);

-- `duplicates` and `related_to`, from the later drawer to the earlier.
CREATE TABLE IF NOT EXISTS likenesses (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    other INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    predicate TEXT NOT NULL,
    cosine REAL NOT NULL,
    PRIMARY KEY (drawer, other)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS likenesses_of_other ON likenesses (other);

-- A decision in `drawer` was replaced by one in `successor`.
CREATE TABLE IF NOT EXISTS supersessions (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,    -- where the replaced sentence starts, in characters
    successor INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    PRIMARY KEY (drawer, start)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS supersessions_of_successor ON supersessions (successor);

-- Sentences that say what is used for what, or what a setting is. `claims.py` describes the JSON.
CREATE TABLE IF NOT EXISTS claims (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    voice TEXT NOT NULL,
    wing TEXT NOT NULL,
    claim TEXT NOT NULL,
    PRIMARY KEY (drawer, start)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS claims_in_wing ON claims (wing);

-- Wings whose claims have changed since they were last weighed against each other.
CREATE TABLE IF NOT EXISTS unweighed (id INTEGER PRIMARY KEY AUTOINCREMENT, wing TEXT NOT NULL);
CREATE TRIGGER IF NOT EXISTS claim_added AFTER INSERT ON claims
    BEGIN INSERT INTO unweighed (wing) VALUES (new.wing); END;
CREATE TRIGGER IF NOT EXISTS claim_removed AFTER DELETE ON claims
    BEGIN INSERT INTO unweighed (wing) VALUES (old.wing); END;
-- A transcript corrects the time that a hook gave, and that can change which claim is the later.
CREATE TRIGGER IF NOT EXISTS claim_redated AFTER UPDATE OF authored_at ON entries BEGIN
    INSERT INTO unweighed (wing)
    SELECT c.wing FROM drawers d JOIN claims c ON c.drawer = d.id WHERE d.entry = new.id;
END;

-- Two claims that disagree, where the wording does not show that the later replaces the earlier.
CREATE TABLE IF NOT EXISTS conflicts (
    conflict_id TEXT PRIMARY KEY,
    wing TEXT NOT NULL,
    earlier INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    earlier_start INTEGER NOT NULL,
    later INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    later_start INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS conflicts_of_earlier ON conflicts (earlier);
CREATE INDEX IF NOT EXISTS conflicts_of_later ON conflicts (later);

-- The user's word on a conflict. It is not derived: a rebuild must keep it.
CREATE TABLE IF NOT EXISTS settlements (
    conflict_id TEXT PRIMARY KEY,
    wing TEXT NOT NULL,
    earlier TEXT NOT NULL,     -- drawer ids, which outlast drawer numbers
    later TEXT NOT NULL,
    kept TEXT                  -- one of the two, or NULL if both stand
) WITHOUT ROWID;

-- Sentences that leave something open, and sentences that report something done.
CREATE TABLE IF NOT EXISTS loose_ends (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    closes INTEGER NOT NULL,   -- 1 for a report of something done
    terms TEXT NOT NULL,       -- what it is about
    wing TEXT NOT NULL,
    authored_at REAL NOT NULL,
    resolver INTEGER REFERENCES drawers ON DELETE SET NULL,
    PRIMARY KEY (drawer, start)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS loose_ends_in_time ON loose_ends (wing, closes, authored_at);
CREATE INDEX IF NOT EXISTS loose_ends_of_resolver ON loose_ends (resolver) WHERE resolver IS NOT NULL;

-- Drawers that wait for their session to end. With an empty `session_id` they are due at once.
CREATE TABLE IF NOT EXISTS uncurated (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    session_id TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS uncurated_in_session ON uncurated (session_id);

-- Sessions that ended too lately to count as quiet.
CREATE TABLE IF NOT EXISTS session_ends (session_id TEXT PRIMARY KEY, ended_at REAL NOT NULL) WITHOUT ROWID;

-- Drawers that have yet to be compared with others, most of them for want of a vector.
CREATE TABLE IF NOT EXISTS uncompared (drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE);

-- The statements in which the user gives a lasting rule or liking.
CREATE TABLE IF NOT EXISTS preferences (
    drawer INTEGER NOT NULL,
    start INTEGER NOT NULL,
    wing TEXT NOT NULL,
    authored_at REAL NOT NULL,
    PRIMARY KEY (drawer, start),
    FOREIGN KEY (drawer, start) REFERENCES statements ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS preferences_latest ON preferences (wing, authored_at);
