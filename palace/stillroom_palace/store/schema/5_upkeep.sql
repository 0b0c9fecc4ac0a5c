-- What upkeep keeps.

-- How a drawer has been used and judged. It cannot be derived again. No row means all zeros.
CREATE TABLE IF NOT EXISTS standing (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    used_at REAL NOT NULL DEFAULT 0,   -- Unix time of the last use; 0 for never
    uses INTEGER NOT NULL DEFAULT 0,
    rating INTEGER NOT NULL DEFAULT 0, -- 1 useful, -1 not useful
    pinned INTEGER NOT NULL DEFAULT 0
);
