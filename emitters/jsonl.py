"""`emit --jsonl`: a file is checked whole before any of it is saved."""

from __future__ import annotations

from buffer import caller, policy
from buffer.cli.terminal import print_json, warn
from buffer.errors import Refused
from buffer.home import Home
from buffer.lines import read_objects
from buffer.observation import apply_policy, draft
from buffer.project import current_place, usable_cwd
from buffer.records import Draft, Foreign
from buffer.save import save

_STATUSES = ("buffered", "stored", "duplicate")


def emit_lines(path: str, defaults: Foreign, *, as_json: bool) -> None:
    home, here, agent = Home(), current_place(), caller.calling_agent()
    found_in: dict[str, list[str]] = {}

    def checked(fields: Foreign) -> Draft:
        given = {name: value for name, value in fields.items() if value is not None}
        event, found = apply_policy(
            draft(defaults | given, home, source="jsonl", agent=agent, here=here, cwd=usable_cwd())
        )
        found_in[event["id"]] = found
        return event

    try:
        drafts = list(read_objects(path, checked))
    except Refused as error:
        raise Refused(f"nothing was saved: {error}") from error
    if not drafts:
        raise Refused(f"{path} is empty: it holds no memories")
    results = save(home, drafts, passed_policy=True)
    for event, result in zip(drafts, results, strict=True):
        if found := found_in[event["id"]]:
            result["masked"] = found
    masked = policy.summary([name for found in found_in.values() for name in found])
    statuses: list[str] = [result["status"] for result in results]
    counts = {status: statuses.count(status) for status in _STATUSES}
    if as_json:
        overall = next(status for status in _STATUSES if counts[status])
        print_json({"status": overall, **counts, "masked": masked, "results": results})
    else:
        print(", ".join(f"{count} {status}" for status, count in counts.items() if count))
        if notes := [result["note"] for result in results if "note" in result]:
            more = f" ({len(notes) - 1} more have a note; --json shows each)" if notes[1:] else ""
            warn(notes[0] + more)
    if masked:
        warn(f"masked before saving: {', '.join(masked)}")
