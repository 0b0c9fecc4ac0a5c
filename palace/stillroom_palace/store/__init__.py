"""SQLite: the verbatim record, and the rules that file each thing in it once."""
