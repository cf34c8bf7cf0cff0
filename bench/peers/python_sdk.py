"""A tool that does nothing, on the official Python SDK or FastMCP, each in its fastest settings."""

import sys

import uvicorn


async def get_settings() -> dict[str, str]:
    return {"zone": "UTC"}


if sys.argv[1] == "fastmcp":
    from fastmcp import FastMCP

    peer = FastMCP("peer")
    peer.tool(get_settings)
    build = peer.http_app
else:
    from mcp.server.mcpserver import MCPServer

    peer = MCPServer("peer", log_level="ERROR")
    peer.add_tool(get_settings)
    build = peer.streamable_http_app

# uvicorn picks uvloop and httptools, which are installed beside it.
app = build(stateless_http=True, json_response=True)
uvicorn.run(app, port=int(sys.argv[2]), log_level="error", access_log=False)
