"""What each reader costs beside the Claude Code one, on the same text."""
