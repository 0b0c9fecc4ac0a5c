"""The Markdown palace, written and read back."""
