"""What a card says under a memory's text."""

from __future__ import annotations

import os

from buffer.kinds import CAPTURED_KINDS, DATED_KINDS
from buffer.phrases import author, local_time, plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Data, Memory


def every_field(memory: Memory, *, whole: bool) -> Data:
    """For a program or an agent, under the names that filters and JSON use."""
    names = ("key", "tags", "expires", "proposals", *(("thread", "source") if whole else ()))
    fields: Data = {name: value for name in names if (value := memory.get(name))}
    fields |= memory["data"]
    if memory.get("expires"):
        fields["expires"] = local_time(memory["expires"])
    if fields.get("branch") == memory.get("branch"):  # the heading has it
        fields.pop("branch", None)
    return fields


def for_a_person(memory: Memory, *, whole: bool) -> Data:
    """Without what Engram keeps for its own use. Fields that a writer chose are all there."""
    import re

    fields = every_field(memory, whole=False)
    if re.search(r"[0-9a-f]{12}", memory["key"] or "") and "key" not in memory["data"]:
        del fields["key"]  # a hash, which nobody chose
    if "distilled_by" in fields or memory["kind"] in CAPTURED_KINDS:
        fields = _of_a_capture(fields, whole)
    if memory["kind"] in DATED_KINDS:
        fields = _of_a_task(fields)
    return {name: value for name, value in fields.items() if value not in ("", [], None)}


def _of_a_capture(fields: Data, whole: bool) -> Data:
    lifted = ("key", "expires", "pointer", "derived_from", "cwd", "exit", "duration", "failures")
    code, seconds = fields.get("exit"), fields.get("duration")
    return {name: value for name, value in fields.items() if name not in lifted} | {
        "failed": f"exit code {code}" if code else None,
        "took": f"{seconds:,.0f} s" if isinstance(seconds, int | float) and seconds >= 1 else None,
        "in": _from_home(fields.get("cwd")),
        "read from": _from_home(fields.get("pointer")) if whole else None,
        "made from": fields.get("derived_from") if whole else None,
    }


def _of_a_task(fields: Data) -> Data:
    from datetime import date, datetime

    from buffer.dates.schedule import DONE_FIELDS, FIELDS, done_at, schedule_in, spoken

    def here(day: date) -> date:
        return day.astimezone() if isinstance(day, datetime) else day

    if schedule := schedule_in(fields):
        fields = {name: value for name, value in fields.items() if name not in FIELDS}
        fields["due"] = spoken(here(schedule.due), schedule.every)
    if done := done_at(fields):
        who = f" by {author(plain(fields['done_by']))}" if "done_by" in fields else ""
        fields = {name: value for name, value in fields.items() if name not in DONE_FIELDS}
        fields["done"] = spoken(here(done)) + who
    return fields


def _from_home(path: object) -> object:
    home = os.path.expanduser("~")
    is_inside = isinstance(path, str) and f"{path}/".startswith(f"{home}/")
    return f"~{str(path)[len(home) :]}" if is_inside else path
