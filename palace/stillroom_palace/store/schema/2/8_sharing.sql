-- What this palace and a PostgreSQL server have told each other. It holds no text. `name` is a wing's name on
-- the server, which follows a merge only once the server has.

CREATE TABLE held_wings (
    name TEXT PRIMARY KEY,
    since REAL NOT NULL,                    -- what was said before this is pushed only if the wing is named
    version INTEGER NOT NULL DEFAULT 0,     -- everything up to this push has been pulled
    entries_to INTEGER NOT NULL DEFAULT 0,  -- how far a pull that is under way has come
    enrolled_to INTEGER NOT NULL DEFAULT 0, -- the last entry that was considered for pushing
    terms TEXT NOT NULL DEFAULT ''          -- a hash of the settings and merges under which it was considered
) WITHOUT ROWID;

CREATE TABLE shared_entries (
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    entry INTEGER,                          -- NULL once it is gone
    copy BLOB,                              -- these two hashes keep it out of other palaces once it is forgotten
    session BLOB,
    sent BLOB,                              -- a hash of what the server has; NULL before the first push
    erasures INTEGER NOT NULL DEFAULT 0,    -- how many the server has seen
    changed INTEGER NOT NULL DEFAULT 0,     -- changes since the last push
    erased INTEGER NOT NULL DEFAULT 0,      -- those of them that an erasure made
    awaits_vector INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (name, key)
) WITHOUT ROWID;
CREATE INDEX shared_of_entry ON shared_entries (entry);
CREATE INDEX shared_changed ON shared_entries (name) WHERE changed > 0;
CREATE INDEX shared_unsent ON shared_entries (name) WHERE sent IS NULL;

-- Stated rows. `sharing/stated.py` describes `base`.
CREATE TABLE shared_rows (
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    base TEXT NOT NULL,
    PRIMARY KEY (name, key)
) WITHOUT ROWID;

CREATE TRIGGER shared_entry_changed AFTER UPDATE ON entries BEGIN
    UPDATE shared_entries SET changed = changed + 1, erased = erased + (SELECT count("order") FROM erasure)
    WHERE entry = old.id;
END;
CREATE TRIGGER shared_entry_removed AFTER DELETE ON entries BEGIN
    UPDATE shared_entries
    SET entry = NULL, changed = changed + 1, erased = erased + (SELECT count("order") FROM erasure)
    WHERE entry = old.id;
END;
CREATE TRIGGER shared_entry_outdated AFTER INSERT ON outdated BEGIN
    UPDATE shared_entries SET changed = changed + 1 WHERE entry = (SELECT entry FROM drawers WHERE id = new.drawer);
END;
CREATE TRIGGER shared_entry_current AFTER DELETE ON outdated BEGIN
    UPDATE shared_entries SET changed = changed + 1 WHERE entry = (SELECT entry FROM drawers WHERE id = old.drawer);
END;
CREATE TRIGGER shared_entry_embedded AFTER UPDATE OF vector ON embeddings WHEN new.vector IS NOT NULL BEGIN
    UPDATE shared_entries SET changed = changed + 1
    WHERE entry = (SELECT entry FROM drawers WHERE id = new.drawer) AND awaits_vector AND NOT EXISTS (
        SELECT 1 FROM drawers d CROSS JOIN embeddings m ON m.drawer = d.id
        WHERE d.entry = shared_entries.entry AND +m.vector IS NULL
    );
END;
