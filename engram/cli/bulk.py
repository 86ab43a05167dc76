"""What `forget`, `restore` and `purge` share when they are given filters in place of an id."""

from __future__ import annotations

import sys

from buffer.api.erasing import (
    Changed,
    ForgetMatching,
    Hid,
    Matches,
    Preview,
    Purged,
    PurgeMatching,
    RestoreMatching,
)
from buffer.cli.command import Args, Option
from buffer.cli.terminal import one_line
from buffer.errors import UsageError
from buffer.phrases import plural
from engram.cli import render, shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

_REQUESTS: dict[str, type[ForgetMatching | RestoreMatching | PurgeMatching]] = {
    "forget": ForgetMatching,
    "restore": RestoreMatching,
    "purge": PurgeMatching,
}
_FILTERS = [
    Option("--project NAME", "only this project (without it, every project)"),
    *shared.filters_but("as_of", "confirmed", "failed", "folder", "project"),
]
OPTIONS = [
    *_FILTERS,
    Option("--dry-run", "only show what the filters match"),
    Option("-y --yes", "do not ask"),
    *shared.TARGET,
]


def is_wanted(args: Args) -> bool:
    filtered = any(args.has(option.name) for option in _FILTERS if option.name != "all_projects")
    named = bool(args.words or args.has("last"))
    if filtered == named:
        raise UsageError("give an id, --last, or filters, and only one of these")
    if named and args.has("dry_run"):
        raise UsageError("--dry-run goes with filters")
    return filtered


def change(args: Args, action: Literal["forget", "restore", "purge"], question: str) -> None:
    """Show what matches, ask, and act on just that."""
    for option in _FILTERS:
        if option.takes_value and not option.repeats and "" in args.texts(option.name):
            raise UsageError(f"{option.flags[-1]} is empty")
    request = shared.filtered(_REQUESTS[action](), args)
    found = shared.do(Matches(action=action, **request.params), timeout=None)
    if args.has("dry_run"):
        shared.output(args, found, _preview)
        return
    print(_preview(found), file=sys.stderr)
    if found["count"] or found["whole_project"]:
        shared.require_consent(args, question.format(plural(found["count"], "memory")))
    answer = shared.do(request.but(through=found["through"]), timeout=None)
    lines = [f"{answer['status']} {plural(answer['count'], 'memory')}{with_derived(answer)}"]
    if action == "purge" and answer["count"]:
        lines.append(beyond_reach(answer["beyond_reach"]))
    shared.output(args, answer, "\n".join(lines))


def outcome(answer: Hid | Purged) -> str:
    return shared.outcome(answer) + with_derived(answer)


def with_derived(answer: Changed | Hid | Preview | Purged) -> str:
    count = answer.get("derived")
    return f", with {plural(count, 'memory')} derived from that" if count else ""


def beyond_reach(places: list[str]) -> str:
    return "\n  ".join(["Engram cannot erase it from:", *map(one_line, places)])


def _preview(found: Preview) -> str:
    lines = [render.line(each | {"text": one_line(each["text"], 80)}) for each in found["sample"]]
    if more := found["count"] - len(lines):
        lines.append(f"… and {more:,} more")
    projects = ", ".join(
        f"{n:,} in {name or 'no project'}" for name, n in found["projects"].items()
    )
    where = f" ({projects})" if projects else ""
    lines.append(one_line(f"Matching: {plural(found['count'], 'memory')}{where}"))
    counts = {
        "Confirmed among them": found["confirmed"],
        "Derived from them, and erased with them": found["derived"],
        "Left, as past versions of memories that do not match": found["only_in_history"],
    }
    lines += [f"{label}: {count:,}" for label, count in counts.items() if count]
    if found["whole_project"]:
        lines.append(one_line(f"The project {found['whole_project']} goes too, with its names"))
    return "\n".join(lines)
