"""Each wired agent: does its MCP command complete a handshake, and does it run its hooks."""

from __future__ import annotations

import asyncio
import os
import tempfile
from collections.abc import Iterator

from buffer import clock
from buffer.api.reading import Recent
from buffer.errors import Refused
from buffer.home import Home
from buffer.phrases import local_time
from buffer.records import Foreign
from engram import connection
from engram.agents import denials, pulse, setup, wiring
from engram.agents.edits import started_by
from engram.agents.table import AGENTS
from engram.cli.checks import Finding, passed
from engram.service.registry import problem
from scanners import sources
from scanners.machine import Machine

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
        elif setup.lacks("hooks", agent, home):
            yield problem(f"{row['title']}: some of Engram's hooks are missing or outdated", again)
        elif setup.lacks("instruction", agent, home):
            yield problem(f"{row['title']}: Engram's instruction is missing or outdated", again)
        else:
            yield _delivery(agent, home)


def _delivery(agent: str, home: Home) -> Finding:
    """Sound files prove nothing: an agent may refuse a plugin, or not trust a hook."""
    row, off = AGENTS[agent], dict(denials.switched_off(agent))
    said = [f"{row['title']}: the MCP handshake succeeded"]
    said += [f"you turned its {part} off, by {setting}" for part, setting in off.items()]
    if ("hooks" in row or "plugin" in row) and not off.keys() - {"mcp"}:
        if when := _conversation_without_hooks(agent, home):
            what = f"{row['title']} ran none of Engram's hooks in its conversation of {when}"
            remedy = "restart it and start a conversation; its log may say why it skips them"
            return problem(
                f"{what}, so its model got no brief", f"{remedy}. {row.get('note', '')}".strip(". ")
            )
        ran = pulse.noted(home, agent, pulse.RAN)
        said.append(
            f"it last ran a hook {local_time(clock.stamp(ran))}"
            if ran
            else "it has run no hook yet"
        )
    return passed("; ".join(said))


def _conversation_without_hooks(agent: str, home: Home) -> str | None:
    """Its time. One that came by sync does not count, so the history here must be as new."""
    source = "copilot" if agent == "vscode" else agent
    if (since := pulse.silent_since(home, agent)) is None:
        return None
    units = sources.module(source).units(Machine(os.environ, list, lambda path: False))
    if not any(unit.modified > since for unit in units):
        return None
    latest = Recent(kind=["exchange"], agent=[source], since=since, all_projects=True, limit=1)
    return next((local_time(hit["at"]) for hit in connection.read(home, latest)["hits"]), None)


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
