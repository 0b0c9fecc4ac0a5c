-- What upkeep keeps.

-- How a drawer has been used and judged. It cannot be derived again. No row means all zeros.
CREATE TABLE IF NOT EXISTS standing (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    used_at REAL NOT NULL DEFAULT 0,   -- Unix time of the last use; 0 for never
    uses INTEGER NOT NULL DEFAULT 0,
    rating INTEGER NOT NULL DEFAULT 0, -- 1 useful, -1 not useful
    pinned INTEGER NOT NULL DEFAULT 0
);

-- A summary, as places in drawers. It copies no text, so what is forgotten leaves it too.
CREATE TABLE IF NOT EXISTS closets (
    wing TEXT NOT NULL,
    room TEXT NOT NULL,        -- empty for the wing's own closet
    place INTEGER NOT NULL,
    kind TEXT NOT NULL,        -- why it was chosen
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    PRIMARY KEY (wing, room, place)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS closets_of_drawer ON closets (drawer);

-- The garden's clusters, so that a pass over one room can keep those of the others.
CREATE TABLE IF NOT EXISTS clustered (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    cluster TEXT NOT NULL
);

-- The scheduled passes. Times are Unix times, and 0 is never.
CREATE TABLE IF NOT EXISTS upkeep_runs (
    task TEXT PRIMARY KEY,
    counted_from REAL NOT NULL, -- the next run is the first slot after this
    succeeded_at REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;
