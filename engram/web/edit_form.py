"""The form for an edit: a memory's fields as text, and the request that a filled form makes."""

from __future__ import annotations

from collections.abc import Mapping

from buffer.api.review import Amend
from buffer.dates.schedule import schedule_in
from buffer.kinds import DATED_KINDS
from buffer.phrases import plain
from buffer.records import Data, Memory
from engram.web.wording import local_due


def editable(memory: Memory) -> dict[str, str]:
    """Beside the text."""
    data, fields = memory["data"], {}
    if memory["kind"] == "decision" or "why" in data or "rejected" in data:
        fields = {name: plain(data.get(name) or "", "\n") for name in ("why", "rejected")}
    if memory["kind"] in DATED_KINDS:
        schedule = schedule_in(data)
        fields["due"] = (
            local_due(schedule.due).isoformat()[:16].replace("T", " ") if schedule else ""
        )
    return fields | {"tags": ", ".join(memory["tags"])}


def amendment(form: Mapping[str, str]) -> Amend:
    """Only what differs from its `was-` twin, since a field may not survive being made text."""
    changed = {
        name: form[name].replace("\r\n", "\n").strip()
        for name in ("why", "rejected", "due", "tags")
        if name in form and form[name].splitlines() != form.get(f"was-{name}", "").splitlines()
    }
    data: Data = {
        name: changed[name] for name in ("why", "due") if name in changed and f"was-{name}" in form
    }
    if "rejected" in changed:
        data["rejected"] = [*filter(None, map(str.strip, changed["rejected"].split("\n")))]
    return Amend(
        text=form.get("text", ""),
        tags=changed["tags"].split(",") if "tags" in changed else None,
        data=data,
        why=changed.get("why", "") if "overruling" in form else "",
    )
