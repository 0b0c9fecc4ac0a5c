"""Forgetting: choosing what goes, taking it out, and leaving none of its bytes in the store."""
