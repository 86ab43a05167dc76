from __future__ import annotations

from buffer.api.agenda import Agenda, Item
from buffer.api.request import Parameters
from buffer.dates import zones
from buffer.dates.schedule import FIELDS
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = True


class Arguments(Parameters):
    until: str = ""
    on: str = ""
    project: str = ""
    all_projects: bool = False


def agenda(call: Call, given: Arguments) -> str:
    """Open tasks and coming appointments, soonest first. until, on: a day, as in friday or 2w."""
    answer = call.read(Agenda(**given.params, zone=zones.local_name()))
    more = [f"{answer['more']} later ones are not shown."] if answer["more"] else []
    hits = [_with_its_date(hit) for hit in answer["hits"]]
    return replies.listing(hits, notices=answer["notices"] + more)


def _with_its_date(hit: Item) -> Item:
    """The stored date of something that repeats may be an earlier one than is meant."""
    timing = {"due": hit["when"], **({"overdue": True} if hit["overdue"] else {})}
    rest = {name: value for name, value in hit["data"].items() if name not in FIELDS}
    return hit | {"data": timing | rest}
