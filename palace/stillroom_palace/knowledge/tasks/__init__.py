"""Tasks: a request, the follow-ups that steer it, and the edits and commits that came of it."""
