"""`engram reindex`"""

from __future__ import annotations

from buffer.api.upkeep import Reindex
from buffer.cli.command import JSON, Command
from engram.cli import groups
from engram.cli.commands.drain import until_caught_up

COMMAND = Command(
    "Rebuild the index from the log.",
    lambda args: until_caught_up(Reindex(), args),
    options=[JSON],
    example="engram reindex",
    group=groups.OPERATE,
)
