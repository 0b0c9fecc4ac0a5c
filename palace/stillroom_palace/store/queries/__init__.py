"""Named queries: the only way in which the rest of the palace reads the record. One file to a subject."""
