"""The MCP server: a few tools, derived from the operations."""
