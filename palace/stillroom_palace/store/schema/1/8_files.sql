-- Project files. Each passage is an entry of its own, so that it has its own line and can go out of date alone.

CREATE INDEX IF NOT EXISTS entries_of_file ON entries (source_file) WHERE kind = 'file';

-- A hash of each file as it was last filed, so that an unchanged one is not masked and split again.
CREATE TABLE IF NOT EXISTS file_versions (path TEXT PRIMARY KEY, version BLOB NOT NULL) WITHOUT ROWID;

-- Passages that their file no longer holds, each with the current passage that took its place, if one did.
CREATE TABLE IF NOT EXISTS outdated (
    drawer INTEGER PRIMARY KEY REFERENCES drawers ON DELETE CASCADE,
    successor INTEGER REFERENCES drawers ON DELETE SET NULL
);
CREATE INDEX IF NOT EXISTS outdated_by ON outdated (successor);

-- An erased passage leaves no trace of its file, which the next mine compares afresh.
CREATE TRIGGER IF NOT EXISTS file_versions_follow AFTER DELETE ON entries WHEN old.kind = 'file' BEGIN
    DELETE FROM file_versions WHERE path = old.source_file;
END;
