"""The worker of a machine whose palace is elsewhere. It sends on what hooks report, and what callers ask."""
