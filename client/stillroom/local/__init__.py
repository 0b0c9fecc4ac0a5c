"""What runs in the caller's process, and so works while the worker is down."""
