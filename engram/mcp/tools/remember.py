from buffer.errors import EngramError
from buffer.wire import Json
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = False
_SIMILAR_PATIENCE_SECONDS = 0.5
_SIMILAR_TEXT = 300
_ADVICE = (
    "It is saved. The memories under `similar` may repeat or contradict it. If it replaces one, "
    "forget that one. Giving an id as `replaces` does both in one step."
)


def remember(
    call: Call,
    text: str,
    kind: str = "",
    project: str = "",
    tags: list[str] | None = None,
    why: str = "",
    rejected: list[str] | None = None,
    key: str = "",
    replaces: str = "",
    ttl: str = "",
    due: str = "",
    every: str = "",
) -> str:
    """Save a conclusion that should outlast this conversation, worded to stand alone. kind: note,
    decision, fact, procedure, preference, task or appointment. To update a memory, reuse its key or
    give its id as replaces. due: saturday, tomorrow 2pm or ISO. every: 90d or 1mo."""
    fields = {"text": text, "kind": kind, "project": project, "tags": tags, "why": why}
    fields |= {"rejected": rejected, "key": key, "replaces": replaces, "ttl": ttl}
    saved = call.save(fields | {"due": due, "every": every})
    if saved["status"] == "stored" and not replaces:
        saved |= _similar(call, saved["id"]) | saved  # the write's own note matters more
    return replies.plain(saved)


def _similar(call: Call, saved_id: str) -> Json:
    try:
        hits = call.do("similar", timeout=_SIMILAR_PATIENCE_SECONDS, id=saved_id)["hits"]
    except EngramError:  # the memory is safe, and an error would have the agent save it again
        return {"note": "It is saved, but was not compared with earlier memories."}
    similar = [replies.abridged(hit, _SIMILAR_TEXT) for hit in hits]
    return {"similar": similar, "advice": _ADVICE} if similar else {}
