from __future__ import annotations

from buffer.api.reading import Similar
from buffer.api.request import REQUIRED, Parameters, field
from buffer.errors import EngramError
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = False
_SIMILAR_PATIENCE_SECONDS = 0.5
_SIMILAR_TEXT = 300
_ADVICE = (
    "It is saved. The memories under `similar` may repeat or contradict it. If it replaces one, "
    "forget that one, with this id as `newer`. Giving an id as `replaces` does both in one step."
)


class Arguments(Parameters):
    text: str = field(REQUIRED, verbatim=True)
    kind: str = ""
    project: str = ""
    tags: list[str] | None = None
    why: str = ""
    rejected: list[str] | None = None
    files: list[str] | None = None
    key: str = ""
    replaces: str = ""
    ttl: str = ""
    due: str = ""
    every: str = ""


def remember(call: Call, given: Arguments) -> str:
    """Save a conclusion that should outlast this conversation, worded to stand alone. kind: note,
    decision, fact, procedure, preference, task or appointment. To update a memory, reuse its key or
    give its id as replaces. due: saturday, tomorrow 2pm or ISO. every: 90d or 1mo.
    files: the paths that it concerns."""
    saved = call.save(given.params)
    is_new = saved["status"] == "stored" and not given.replaces
    compared = _similar(call, saved["id"]) if is_new else {}
    return replies.plain({**saved, **compared, **saved})  # the write's own note matters more


def _similar(call: Call, saved_id: str) -> dict[str, object]:
    try:
        hits = call.ask(Similar(id=saved_id), _SIMILAR_PATIENCE_SECONDS)["hits"]
    except EngramError:  # the memory is safe, and an error would have the agent save it again
        return {"note": "It is saved, but was not compared with earlier memories."}
    similar = [replies.abridged(hit, _SIMILAR_TEXT) for hit in hits]
    return {"similar": similar, "advice": _ADVICE} if similar else {}
