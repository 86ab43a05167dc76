"""What a person's edit makes of a version's text, tags and data."""

from __future__ import annotations

from buffer.api.review import Amend
from buffer.dates.schedule import FIELDS, carried_over
from buffer.errors import Refused
from buffer.home import Home
from buffer.kinds import DATED_KINDS
from buffer.observation import apply_policy, draft
from buffer.records import Body

_EMPTY: tuple[object, ...] = ("", [], None)


def revised(old: Body, request: Amend, home: Home) -> tuple[Body, list[str]]:
    """The new content, and what was masked in it."""
    kind, held, changes = old["kind"], old.get("data", {}), request.data or {}
    if request.why and (kind == "decision" or "why" in held):  # the old one is for the old text
        changes = {"why": request.why} | changes
    given = {name: value for name, value in changes.items() if value not in _EMPTY}
    fields = {"text": request.text, "kind": kind, "tags": request.tags, "data": given}
    cleaned, masked = apply_policy(draft(fields, home, source="review"))
    typed = cleaned["body"]

    data = held | typed.get("data", {})
    dropped = changes.keys() - given.keys()
    if kind in DATED_KINDS and "due" in given:
        data = carried_over(old, {"source": "review", "data": typed["data"]})["data"]
    elif kind in DATED_KINDS and "due" in dropped:
        dropped.update(FIELDS)
    data = {name: value for name, value in data.items() if name not in dropped}
    tags = old.get("tags", []) if request.tags is None else typed.get("tags", [])
    same_text = typed["text"].splitlines() == old["text"].splitlines()  # a form changes line ends
    if same_text and (tags, data) == (old.get("tags", []), held):
        raise Refused("this is the same as before, so nothing was saved")
    return {"text": typed["text"], "tags": tags, "data": data}, masked
