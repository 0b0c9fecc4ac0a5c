"""The worker that holds the palace."""
