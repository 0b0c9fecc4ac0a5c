"""Sharing through PostgreSQL: a campaign of faults, and what it costs."""
