"""Real histories played through the hooks, to measure what Stillroom injects by itself."""
