"""Which agent a client on this machine is, and which project it works in."""

from __future__ import annotations

import asyncio
import os
from urllib.parse import unquote, urlsplit

from mcp import MCPError, types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from buffer import caller
from buffer.home import Home
from buffer.project import current_place, find_repository, place_of, usable_cwd
from engram.mcp.clients import agent_of
from engram.mcp.local import LocalCall
from engram.mcp.server import Context

_FOLDER_VARIABLES = (
    "ENGRAM_WORKSPACE",
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
)
_ROOTS_PATIENCE_SECONDS = 2


class _Root(BaseModel):
    uri: str  # Cursor may give a bare path, which the SDK's own type refuses


class _Roots(BaseModel):
    roots: list[_Root]


class Whereabouts:
    """One for each client. Its roots are asked for once, and again when it says they changed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._roots: list[str] | None = None

    async def forget_roots(self, ctx: Context, params: object) -> None:
        self._roots = None

    async def caller(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> LocalCall | types.InputRequiredResult:
        abilities = ctx.session.client_capabilities
        if self._roots is None and abilities and abilities.roots is not None:
            if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                self._roots = await _request_roots(ctx)
            elif params.input_responses is None:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            else:
                self._roots = _folders(params.input_responses.get("roots"))
        client = ctx.session.client_params
        agent = (client and agent_of(client.client_info.name)) or caller.calling_agent() or "mcp"
        folder = self._folder()
        here = place_of(folder) if folder and not os.getenv("ENGRAM_PROJECT") else current_place()
        return LocalCall(self._home, agent, here, folder)

    def _folder(self) -> str:
        """The working directory comes last: many agents start servers in the home folder."""
        named = [os.environ.get(variable, "") for variable in _FOLDER_VARIABLES]
        cursors = os.environ.get("WORKSPACE_FOLDER_PATHS", "")  # with commas between them
        given = [*(self._roots or ()), *named, cursors, *cursors.split(",")]
        # An unexpanded ${workspaceFolder} is not absolute.
        folders = filter(os.path.isabs, map(os.path.expanduser, given))
        return next(filter(find_repository, folders), usable_cwd())


async def _request_roots(ctx: Context) -> list[str]:
    try:
        async with asyncio.timeout(_ROOTS_PATIENCE_SECONDS):
            listed = await ctx.session.send_request(types.ListRootsRequest(), _Roots)
    except (MCPError, ValidationError, TimeoutError):  # it claimed roots, and has none to give
        return []
    return _folders(listed)


def _folders(listed: object) -> list[str]:
    roots = listed.roots if isinstance(listed, types.ListRootsResult | _Roots) else []
    uris = (str(root.uri) for root in roots)
    return [uri if uri.startswith(("/", "~")) else unquote(urlsplit(uri).path) for uri in uris]
