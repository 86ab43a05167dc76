"""Each wired agent: does the MCP command in its config start, and complete a handshake."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Iterator

from buffer.errors import Refused
from buffer.home import Home
from buffer.records import Foreign
from engram.agents import setup, wiring
from engram.agents.edits import started_by
from engram.agents.table import AGENTS
from engram.cli.checks import Finding, passed
from engram.service.registry import problem

_PATIENCE_SECONDS = 30


def check(home: Home) -> Iterator[Finding]:
    handshakes: dict[str, str | None] = {}  # most agents run the very same command
    for agent, row in AGENTS.items():
        again = f"run `engram install {agent}`"
        try:
            entry = setup.read_entry(agent, home)
        except (Refused, OSError) as error:
            path = wiring.server_of(agent, home).path
            yield problem(f"{row['title']}: {path}: {error}", f"mend the file, then {again}")
            continue
        if entry is None:
            if wiring.is_installed(agent):
                yield passed(f"{row['title']} is not wired; to change that, {again}")
            continue
        for file in setup.widened(agent, home):
            yield problem(f"{row['title']}: Engram's rules in {file} allow what you denied", again)
        argv, env = started_by(entry)
        if (key := repr((argv, env))) not in handshakes:
            handshakes[key] = asyncio.run(_fault_in_handshake(argv, env))
        if fault := handshakes[key]:
            yield problem(f"{row['title']}: `{' '.join(argv)}` {fault}", again)
        elif (theirs := env.get("ENGRAM_HOME", home.root)) != home.root:
            yield problem(f"{row['title']} uses another home, {theirs}", again)
        elif setup.lacks_hooks(agent, home):
            yield problem(f"{row['title']}: some of Engram's hooks are missing or outdated", again)
        else:
            yield passed(f"{row['title']}: the MCP handshake succeeded")


async def _fault_in_handshake(argv: list[str], env: Foreign) -> str | None:
    """Started as the strictest agents do: from the root folder, with hardly any environment."""
    from mcp import ClientSession, StdioServerParameters, stdio_client

    env = {name: str(value) for name, value in env.items()} | {"ENGRAM_AUTOSTART": "0"}
    server = StdioServerParameters(command=argv[0], args=argv[1:], env=env, cwd="/")
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            async with (
                stdio_client(server, errors) as streams,
                ClientSession(*streams, read_timeout_seconds=_PATIENCE_SECONDS) as session,
            ):
                await session.initialize()
                tools = {tool.name for tool in (await session.list_tools()).tools}
        except Exception as error:  # whatever it is, it is the finding
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            errors.seek(0)
            return f"failed the MCP handshake: {errors.read().strip()[-200:] or error}"
    return None if {"search", "remember"} <= tools else "does not offer Engram's tools"
