"""The note that a new session gets about its project."""
