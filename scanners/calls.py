"""A chat's tool calls and how each ended, where an agent tells that only in the call's output."""

from __future__ import annotations

import re
from typing import Any

from scanners.records import Action, Failure, Result
from scanners.tools import action

_ENDS = 400  # of an output, where its status is told
_BAD_STATUS = re.compile(
    r"^\W?(?:Exit [Cc]ode:?|(?:Command|Process) exited with (?:exit )?code"
    r"|(?:shellId: \S+ completed|exited) with exit code"
    r"|Command (?:\".{0,300}\" )?failed with exit code:?) -?[1-9]\d*\W{0,3}$",
    re.MULTILINE,
)
_BEFORE_ANSWER = re.compile(r"\AUser (?:responded|selected|has provided the following answers):\s")


class Calls:
    def __init__(self) -> None:
        self._made: dict[str | None, Action] = {}  # by id, and the last one under None

    def made(self, name: str, arguments: Any, call: str | None = None) -> Action:
        done = action(name, arguments, call)
        self._made[done.id] = self._made[None] = done
        return done

    def knows(self, call: str) -> bool:
        return call in self._made

    def ended(self, call: str | None, output: str, *, failed: object = False) -> Failure | Result:
        made = self._made.get(call) or Action()
        if failed:
            return Failure(_BAD_STATUS.sub("", output).strip() or output or "failed", call)
        if made.command and _BAD_STATUS.search(f"{output[:_ENDS]}\n{output[-_ENDS:]}"):
            return self.ended(call, output, failed=True)
        if made.asks and not output.startswith("{"):
            return Result({"answers": _BEFORE_ANSWER.sub("", output)}, call)
        return Result(output, call)


def refused(call: str | None = None) -> Failure:
    return Failure("", call, refused=True)
