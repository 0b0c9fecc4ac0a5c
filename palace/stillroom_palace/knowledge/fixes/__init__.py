"""Errors bring their fixes: what was done the last time that a command failed in this way."""
