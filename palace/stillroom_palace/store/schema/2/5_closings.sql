-- Open work that the user closed by hand. It is not derived: a rebuild must keep it.
CREATE TABLE closings (
    item_id TEXT PRIMARY KEY,  -- `recall/briefing/open_work.py` makes these
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    start INTEGER NOT NULL,    -- of the sentence; both are 0 for a task or a command
    end INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX closings_of_drawer ON closings (drawer);
