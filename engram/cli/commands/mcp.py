"""`engram mcp`"""

from __future__ import annotations

from buffer.cli.command import Args, Command
from buffer.home import Home
from engram.cli import groups


def mcp(args: Args) -> None:
    from engram.mcp.stdio import serve_stdio

    serve_stdio(Home())


COMMAND = Command(
    "Serve MCP on standard input and output. Agents start this themselves.",
    mcp,
    example='{"mcpServers": {"engram": {"command": "engram", "args": ["mcp"]}}}',
    group=groups.AGENTS,
)
