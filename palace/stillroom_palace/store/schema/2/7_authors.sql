-- The colleague from whom an entry came, or NULL for one's own. It is part of the record.
ALTER TABLE entries ADD COLUMN author TEXT;
