"""Where work stands in a project: checkpoints, the last conversation, and what still fails."""

from __future__ import annotations

import copy
import time

from buffer.kinds import DELIBERATE_KINDS
from buffer.project import find_repository
from engram.index.memory import CHECKPOINT
from engram.recall.work_done import still_failing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.records import Memory
    from engram.recall.reader import Reader
    from engram.recall.selection import Condition, Selection
    from engram.recall.work_done import Run

_FAILS_FOR = 7 * 86_400
_MOST_CHECKPOINTS = _MOST_FAILING = 3
_LOOKED_AT = 60
_COMMANDS_LOOKED_AT = 300


def branch_at(cwd: str) -> str | None:
    repository = find_repository(cwd) if cwd else None
    return repository.branch() if repository else None


def branch_of(memory: Memory) -> str | None:
    return memory.get("branch") or memory["data"].get("branch")


class Standing:
    """Within the project and the conditions of `filters`. Other branches only stand in for this."""

    def __init__(self, reader: Reader, filters: Selection, branch: str | None) -> None:
        self._reader, self._filters, self.branch = reader, filters, branch

    def newest(self, kinds: Sequence[str], limit: int, *conditions: Condition) -> list[Memory]:
        wanted = copy.copy(self._filters)
        wanted.scopes = wanted.scopes[:1]  # not what every project shares
        wanted.conditions = [*wanted.conditions, ("kind", "in", list(kinds)), *conditions]
        return self._reader.newest(wanted, limit)

    def is_here(self, memory: Memory) -> bool:
        return not self.branch or branch_of(memory) in (None, self.branch)

    def checkpoints(self, thread: str = "") -> list[Memory]:
        """Those of `thread` come first."""
        found = self.newest(DELIBERATE_KINDS, _LOOKED_AT, ("seq", "has", CHECKPOINT))
        own = [each for each in found if thread and each["thread"] == thread]
        others = [each for each in found if each not in own]
        here = own + list(filter(self.is_here, others))
        return here[:_MOST_CHECKPOINTS] or others[:1]

    def last_conversation(self, but: str = "") -> list[Memory]:
        """Its exchanges, the latest first."""
        found = self.newest(["exchange"], _LOOKED_AT)
        found = [each for each in found if not (but and each["thread"] == but)]
        last = next(filter(self.is_here, found), found[0] if found else None)
        if last and last["thread"]:
            return self.conversation(last["thread"], last)
        return [last] if last else []

    def conversation(self, thread: str, last: Memory | None = None) -> list[Memory]:
        found = self.newest(["exchange"], 500, ("thread", "in", [thread.casefold()]))
        return found[found.index(last) :] if last and last in found else found

    def failing(self) -> list[Run]:
        """Commands whose last run, by anyone, failed."""
        lately = ("at", ">=", time.time() - _FAILS_FOR)
        found = self.newest(["command"], _COMMANDS_LOOKED_AT, lately)
        found += self.newest(["exchange"], _LOOKED_AT, lately)
        return still_failing(filter(self.is_here, found))[:_MOST_FAILING]
