"""The filters of a read. The command line, MCP, HTTP, the page and Python all take them from here.

`engram.recall.selection` gives each its meaning.
"""

from __future__ import annotations

from buffer.api.request import Placed, field
from buffer.cli.command import Option
from buffer.kinds import KINDS
from buffer.records import Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date

    Time = str | float | date  # the Python client sends a date as text
else:
    Time = "str | float"  # as people write it, or in seconds since 1970


class Scope(Placed):
    project: str = field("", Option("--project NAME", "only this project, and preferences"))
    all_projects: bool = field(False, Option("--all-projects", "every project"))
    only_project: bool = False  # nothing of other projects may show, not even preferences


class Filters(Scope):
    """Several values mean any of them, but several tags mean all."""

    kind: Sequence[str] = field((), Option("--kind KIND...", "only this kind", KINDS))
    agent: Sequence[str] = field((), Option("--agent NAME...", "only what this agent wrote"))
    tag: Sequence[str] = field((), Option("--tag TAG...", "only with this tag"))
    source: Sequence[str] = field(
        (), Option("--source NAME...", "only what came through this source")
    )
    thread: Sequence[str] = field((), Option("--thread ID...", "only this conversation"))
    data: Data | None = field(None, Option("--data KEY=VALUE...", "only with this field"))
    since: Time = field("", Option("--since TIME", "from a date, or a time ago such as 3d"))
    until: Time = field("", Option("--until TIME", "up to and including a date"))
    as_of: Time = field(
        "", Option("--as-of TIME", "what was believed then, replaced versions included")
    )
    confirmed: bool = field(False, Option("--confirmed", "only what a person wrote or ratified"))
    failed: bool = field(False, Option("--failed", "only commands that failed"))
    folder: str = field("", Option("--folder PATH", "only commands that were run in this folder"))
    file: str = field(
        "", Option("--file PATH", "only what concerns this file, or those in a folder")
    )
