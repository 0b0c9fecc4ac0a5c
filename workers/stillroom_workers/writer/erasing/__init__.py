"""Running an erasure, and clearing the files around the palace of what it erased."""
