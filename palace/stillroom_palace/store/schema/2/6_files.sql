-- The paths that sessions read or edited, to tell a file that is gone from one that never was.
CREATE INDEX entries_of_path ON entries (target) WHERE kind IN ('edit', 'read');

-- What imports have stored that no `mine` has reported yet, so that a kill does not lose the count.
CREATE TABLE unreported (
    import_id TEXT NOT NULL,
    path TEXT NOT NULL,
    stored INTEGER NOT NULL,
    drawers INTEGER NOT NULL,
    PRIMARY KEY (import_id, path)
) WITHOUT ROWID;
