"""`engram ui`"""

from __future__ import annotations

from buffer.api.page import ClosePage, OpenPage
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import warn
from engram.cli import shared

_READ_ONLY = (
    " The page will be read-only: to confirm or change memories, run `engram ui` yourself, at a "
    "terminal that no agent has started."
)


def ui(args: Args) -> None:
    if args.has("close"):
        shared.output(args, shared.do(ClosePage()), lambda answer: answer["status"])
        return
    for_browser = not (args.has("json") or args.has("no_browser"))
    link = shared.do(OpenPage(port=args.number("port", OpenPage.port), file=for_browser))
    once = f"The link works once, within {link['expires_in'] // 60} minutes."
    shared.output(args, link, link["url"], once + _READ_ONLY if link["read_only"] else once)
    if "file" in link:
        import webbrowser
        from pathlib import Path

        warn("If no page opens, paste the link into your browser.")
        webbrowser.open(Path(link["file"]).as_uri())


UI = Command(
    "Open a local web page: search, timeline, review, audit and health.",
    ui,
    options=[
        Option("--no-browser", "only print the login link"),
        Option("--port N", "listen on this loopback port (default: any free one)"),
        Option("--close", "sign every browser out, and close the port"),
        JSON,
    ],
    example="engram ui",
)
