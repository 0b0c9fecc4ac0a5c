"""Lessons: the errors, requests and corrections that recur across sessions."""
