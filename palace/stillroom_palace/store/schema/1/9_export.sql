-- What exports need of the record. None of it is derived: a rebuild must keep it.

-- Which of the `copies` is an entry's own. It travels with the entry, so its transcript is not filed twice.
CREATE TABLE IF NOT EXISTS own_copies (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    hash BLOB NOT NULL
);

-- The ids of stated facts and diary entries that were erased, so that an older export cannot bring them back.
CREATE TABLE IF NOT EXISTS erased_ids (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS fact_erased AFTER DELETE ON facts WHEN old.origin = 'stated'
    BEGIN INSERT OR IGNORE INTO erased_ids VALUES (old.fact_id); END;
CREATE TRIGGER IF NOT EXISTS diary_erased AFTER DELETE ON diaries
    BEGIN INSERT OR IGNORE INTO erased_ids VALUES (old.entry_id); END;
