"""What the end of a session writes into a project's coordination files."""
