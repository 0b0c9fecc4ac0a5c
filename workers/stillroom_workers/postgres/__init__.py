"""Sharing through PostgreSQL. Only `sharing.py` may be imported without the `postgres` extra."""
