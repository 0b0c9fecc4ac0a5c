"""The coordination files, as both their reader (a hook) and their writer (the worker) know them."""
