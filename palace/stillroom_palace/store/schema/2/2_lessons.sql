-- What became of lessons. A lesson is derived, so these name the drawers that are its evidence.

-- The sessions that were told of a lesson. Its absence from them says nothing of whether it still holds.
CREATE TABLE tellings (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    PRIMARY KEY (drawer, session_id)
) WITHOUT ROWID;

-- The evidence of lessons that the user dismissed.
CREATE TABLE dismissals (drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE);

-- The calls that failed with an error of their own, and what followed each. Derived.
CREATE TABLE failures (
    call INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    result INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    wing TEXT NOT NULL,
    session_id TEXT NOT NULL,
    authored_at REAL NOT NULL,
    symptom BLOB NOT NULL,     -- a hash of the wing and the error's first line
    cause BLOB,                -- the same for all its telling lines
    nature TEXT NOT NULL,      -- `fixes/identity.py` has these
    reach REAL,                -- the time of the last call that was read for its remedy; NULL while that is to do
    mend TEXT,                 -- `fixes/remedies.py` has these
    change BLOB,               -- a hash of what was done differently
    steps TEXT,                -- JSON: the drawers of the edits and commands before the success
    success INTEGER REFERENCES drawers ON DELETE SET NULL
);
CREATE INDEX failures_in_wing ON failures (wing, symptom, session_id);
CREATE INDEX failures_in_session ON failures (session_id, authored_at);
CREATE INDEX failures_of_result ON failures (result);
CREATE INDEX failures_of_success ON failures (success);
CREATE INDEX failures_unread ON failures (call) WHERE reach IS NULL;

DROP INDEX runs_of_error;
ALTER TABLE runs DROP COLUMN error;
ALTER TABLE runs ADD COLUMN command BLOB; -- a hash of the wing and the command
CREATE INDEX runs_of_command ON runs (command, passed);
