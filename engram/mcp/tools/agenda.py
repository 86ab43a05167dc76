from buffer.dates import zones
from buffer.dates.schedule import FIELDS
from buffer.wire import Json
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = True


def agenda(
    call: Call, until: str = "", on: str = "", project: str = "", all_projects: bool = False
) -> str:
    """Open tasks and coming appointments, soonest first. until, on: a day, as in friday or 2w."""
    scope = {"project": project, "all_projects": all_projects}
    answer = call.ask("agenda", until=until, on=on, zone=zones.local_name(), **scope)
    more = [f"{answer['more']} later ones are not shown."] if answer["more"] else []
    hits = [_with_its_date(hit) for hit in answer["hits"]]
    return replies.listing({"hits": hits, "notices": answer["notices"] + more})


def _with_its_date(hit: Json) -> Json:
    """The stored date of something that repeats may be an earlier one than is meant."""
    timing = {"due": hit["when"], **({"overdue": True} if hit["overdue"] else {})}
    rest = {name: value for name, value in hit["data"].items() if name not in FIELDS}
    return hit | {"data": timing | rest}
