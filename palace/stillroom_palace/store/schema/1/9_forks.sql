-- The stretch of a session's transcript that is stored under another session, as a fork's copied turns are.
CREATE TABLE IF NOT EXISTS inherited (
    session_id TEXT NOT NULL,
    stored_under TEXT NOT NULL,
    first_at REAL NOT NULL,
    last_at REAL NOT NULL,
    PRIMARY KEY (session_id, stored_under)
) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS entry_of_copy ON own_copies (hash);
