"""Bringing sessions and files in: captures, imports and pickup."""
