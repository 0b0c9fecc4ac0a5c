"""Bringing text in and out: the readers of each format, exports, and recovery."""
