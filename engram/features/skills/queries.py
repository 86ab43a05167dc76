"""The skills that a person has confirmed."""

from __future__ import annotations

from buffer.api.filters import Filters
from buffer.api.skills import Kept, Skills
from buffer.caller import CONFIRMED
from buffer.records import Memory
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query

_ALL = 1_000_000


def confirmed(reader: Reader) -> list[Memory]:
    procedures = Filters(kind=["procedure"], all_projects=True)
    found = reader.newest(Selection(procedures, reader.projects), _ALL)
    return [
        each
        for each in found
        if (each["trust"], each["state"]) == (CONFIRMED, "current")
        and isinstance(each["data"].get("skill"), str)
    ]


@query(Skills)
def skills(reader: Reader, _: Skills) -> Kept:
    return {"skills": confirmed(reader)}
