-- How far the curator agent has read each session. It is not derived: a rebuild must keep it.
CREATE TABLE IF NOT EXISTS curator_marks (
    session_id TEXT PRIMARY KEY,
    through INTEGER NOT NULL   -- the number of the last drawer that was cleared
) WITHOUT ROWID;
