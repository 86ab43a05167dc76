"""What `engram doctor` looks at. Each module has `check(home)`, which yields findings."""

from __future__ import annotations

from typing import Literal, TypedDict

from buffer.records import Problem


class Passed(TypedDict):
    severity: Literal["ok"]
    problem: str
    remedy: None


Finding = Passed | Problem


def passed(what: str) -> Passed:
    return {"severity": "ok", "problem": what, "remedy": None}
