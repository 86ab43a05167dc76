"""MCP over standard input and output."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import os
import threading
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, NoReturn

from buffer import client, launch, wire
from buffer.cli.terminal import warn
from buffer.errors import Unavailable
from buffer.home import Home

MAX_LINE_BYTES = 16 * 1024 * 1024
_LINES_READ_AHEAD = 4
_INVALID_REQUEST = -32600


def serve_stdio(home: Home) -> NoReturn:
    # Before any library is imported: from here on, whatever anything prints goes to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        client.call(home, "ping", timeout=0.1)
    except Unavailable:
        launch.autostart(home)  # it loads the model while the SDK is imported
    gc.disable()  # until the SDK is imported: Codex's first turn waits one second for its tools
    pipes = _Pipes(requests, replies)
    asyncio.run(_serve(home, pipes))
    if pipes.fault:
        warn(f"engram mcp: {pipes.fault}")
        error = {"code": _INVALID_REQUEST, "message": pipes.fault}
        with contextlib.suppress(BrokenPipeError):
            replies.write(
                f"{wire.dumps({'jsonrpc': '2.0', 'id': None, 'error': error})}\n".encode()
            )
            replies.flush()
    os._exit(1 if pipes.fault else 0)  # without waiting for a call whose client has gone


class _Pipes:
    """Stands in for the SDK's two files, which cost three trips to a thread for each call."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests = requests
        self._replies = replies
        self.fault: str | None = None  # why the input was not read to its end

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Lines stay bytes, so that invalid UTF-8 gets an error and is not stored garbled."""
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()
        room = threading.Semaphore(_LINES_READ_AHEAD)

        def read() -> None:
            try:
                while line := self._requests.readline(MAX_LINE_BYTES + 1):
                    if len(line.removesuffix(b"\n")) > MAX_LINE_BYTES:  # it may never end
                        self.fault = f"a message is over the limit of {MAX_LINE_BYTES >> 20} MiB"
                        break
                    if line.strip():
                        room.acquire()
                        loop.call_soon_threadsafe(lines.put_nowait, line)
            except OSError as error:
                self.fault = f"standard input cannot be read: {error}"
            finally:
                loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        while line := await lines.get():
            room.release()
            yield line

    async def write(self, text: str) -> None:
        self._replies.write(text.encode())

    async def flush(self) -> None:
        try:
            self._replies.flush()
        except BrokenPipeError:
            os._exit(0)


async def _serve(home: Home, pipes: Any) -> None:
    from mcp import types
    from mcp.server.stdio import stdio_server

    from engram.mcp.server import make_server
    from engram.mcp.whereabouts import Whereabouts

    whereabouts = Whereabouts(home)
    server = make_server(whereabouts.caller)
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, whereabouts.forget_roots
    )
    gc.freeze()
    gc.enable()
    async with stdio_server(pipes, pipes) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
