"""The HTTP server: a client of the worker that offers the operations, MCP and the viewer."""
