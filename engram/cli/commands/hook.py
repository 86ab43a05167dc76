"""`engram hook`"""

from __future__ import annotations

from buffer.cli.command import Args, Command, Option
from buffer.home import Home
from engram.agents.hook import run_hook


def hook(args: Args) -> None:
    run_hook(Home(args.text("home") or None), *args.words)


HOOK = Command(
    "Answer an agent's hook. Agents run this themselves; it always exits 0.",
    hook,
    arguments="AGENT EVENT",
    options=[Option("--home FOLDER", "Engram's home, for agents that clear the environment")],
    example="""echo '{"session_id": "1"}' | engram hook claude-code start""",
)
