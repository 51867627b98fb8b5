"""The HTTP service, its page, and the MCP server."""
