"""Measuring whether a palace works. Nothing here writes to it."""
