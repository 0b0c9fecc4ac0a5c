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
