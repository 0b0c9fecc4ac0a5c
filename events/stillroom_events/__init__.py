"""What crosses a process boundary: jobs, the event log, settings and operation declarations.

Hooks import from here on every tool call. Apart from `settings` and `operations`, these modules therefore
load only built-in modules at import: `re`, `json` or `typing` would each cost half a Python start.
"""

__version__ = "0.1.0"
# Of the palace's file. It is here because a backup is checked without opening the palace.
PALACE_FORMAT = 2
