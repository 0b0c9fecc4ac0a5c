"""Choosing what to remind a session of, and how sure to be that it helps."""
