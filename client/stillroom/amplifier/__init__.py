"""The `palace` tool for Amplifier. Only the host imports this package."""
