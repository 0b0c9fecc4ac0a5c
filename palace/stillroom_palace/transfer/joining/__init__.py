"""Bringing together wings that are one project."""
