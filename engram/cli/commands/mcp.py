"""`engram mcp`"""

from __future__ import annotations

from buffer.cli.command import Args, Command
from buffer.home import Home


def mcp(args: Args) -> None:
    from engram.mcp.stdio import serve_stdio

    serve_stdio(Home())


MCP = Command(
    "Serve MCP on standard input and output. Agents start this themselves.",
    mcp,
    example='{"mcpServers": {"engram": {"command": "engram", "args": ["mcp"]}}}',
)
