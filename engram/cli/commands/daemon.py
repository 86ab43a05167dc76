"""`engram serve`, `start` and `stop`"""

from __future__ import annotations

import os

from buffer.api.upkeep import Ping
from buffer.cli.command import JSON, Args, Command, Option
from buffer.home import Home
from engram.cli import shared


def serve(args: Args) -> None:
    from engram.daemon import process

    home = Home()
    if args.has("replace"):
        if args.text("listen"):
            from engram.daemon.network import host_and_port

            host_and_port(args.text("listen"))  # a typing mistake must not stop the running daemon
        process.stop(home)
    try:
        process.run(home, listen=args.text("listen") or None, host_names=args.texts("allow_host"))
    except process.AlreadyRunning as error:
        raise process.AlreadyRunning(f"{error}; add --replace to take its place") from error
    from engram.daemon.upgrade import is_reinstalled

    # Without waiting for a thread that is embedding. A service manager restarts what fails.
    os._exit(os.EX_TEMPFAIL if is_reinstalled() else 0)


SERVE = Command(
    "Run the daemon in the foreground.",
    serve,
    options=[
        Option(
            "--listen [HOST:]PORT",
            "also serve REST and MCP to token holders (default host 127.0.0.1)",
        ),
        Option("--allow-host NAME...", "another name by which callers reach that port"),
        Option("--replace", "stop a daemon that is already running"),
    ],
    example="engram serve --listen 7733",
)


def start(args: Args) -> None:
    shared.output(args, shared.do(Ping()), lambda daemon: f"running (pid {daemon['pid']})")


START = Command(
    "Start the daemon, and wait until it answers.",
    start,
    options=[JSON],
    example="engram start",
)


def stop(args: Args) -> None:
    from engram.daemon import process

    status = "stopped" if process.stop(Home()) else "not running"
    shared.output(args, {"running": False, "status": status}, status)


STOP = Command(
    "Stop the daemon. Writes are buffered until a command that needs it starts it again.",
    stop,
    options=[JSON],
    example="engram stop",
)
