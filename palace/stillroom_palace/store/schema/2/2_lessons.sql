-- What became of lessons. A lesson is derived, so these name the drawers that are its evidence.

-- The sessions that were told of a lesson. Its absence from them says nothing of whether it still holds.
CREATE TABLE tellings (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    PRIMARY KEY (drawer, session_id)
) WITHOUT ROWID;

-- The evidence of lessons that the user dismissed.
CREATE TABLE dismissals (drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE);
