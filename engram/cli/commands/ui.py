"""`engram ui`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import warn
from buffer.wire import Json
from engram.cli import groups, shared

_READ_ONLY = (
    " The page will be read-only: to confirm or change memories, run `engram ui` yourself, at a "
    "terminal that no agent has started."
)


def ui(args: Json) -> None:
    if args["close"]:
        shared.output(args, shared.do("ui-close"), lambda answer: answer["status"])
        return
    for_browser = not (args["json"] or args["no_browser"])
    link = shared.do("ui", {"port": args["port"], "file": for_browser})
    shared.output(args, link, lambda _: link["url"])
    if args["json"]:
        return
    minutes = link["expires_in"] // 60
    warn(f"The link works once, within {minutes} minutes." + _READ_ONLY * link["read_only"])
    if "file" in link:
        import webbrowser
        from pathlib import Path

        warn("If no page opens, paste the link into your browser.")
        webbrowser.open(Path(link["file"]).as_uri())


COMMAND = Command(
    "Open a local web page: search, timeline, review, audit and health.",
    ui,
    options=[
        Option("--no-browser", "only print the login link"),
        Option("--port N", "listen on this loopback port (default: any free one)"),
        Option("--close", "sign every browser out, and close the port"),
        JSON,
    ],
    example="engram ui",
    group=groups.FIND,
)
