"""Reading tool calls: what a command runs, and how it went."""
