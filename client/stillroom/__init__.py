"""Local-first, verbatim memory for coding agents."""
