"""The record told as tasks: those behind a file, a line or a commit, and a session to be read."""
