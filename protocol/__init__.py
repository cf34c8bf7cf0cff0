"""MCP: messages in and out, tools from typed functions, and transports. Knows no desk."""
