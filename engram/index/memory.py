"""A version as users see it, and the facets that it can be filtered by."""

from __future__ import annotations

from buffer import clock, wire
from engram.index.file_facets import file_facets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Document, Event

FAILED = "failed"
MET_FAILURE = "met failure"  # an exchange in which something failed
CHECKPOINT = "checkpoint"
_LONGEST_FACET = 1024


def memory_of(event: Event) -> Document:
    """`project` is still a ref, since its name can change."""
    body = event["body"]
    memory: Document = {
        "id": event["id"],
        "memory": body["memory"],
        "key": body.get("key"),
        "text": body["text"],
        "kind": body["kind"],
        "project": body.get("project"),
        "tags": body.get("tags", []),
        "agent": body["agent"],
        "source": body["source"],
        "thread": body.get("thread"),
        "at": clock.shown(body.get("at", event["time"])),
        "data": body.get("data", {}),
    }
    for name in ("expires", "branch"):
        if name in body:
            memory[name] = body[name]
    return memory


def facets_of(memory: Document) -> set[str]:
    facets = {tag_facet(tag) for tag in memory["tags"]} | {
        data_facet(name, item)
        for name, value in memory["data"].items()
        for item in (value if isinstance(value, list) else [value])
        if not isinstance(item, dict | list)
    }
    if str(memory["data"].get("exit", 0)) != "0":
        facets.add(FAILED)
    if memory["kind"] == "exchange" and any(map(memory["data"].get, ("failures", "errors"))):
        facets.add(MET_FAILURE)
    if is_checkpoint(memory):
        facets.add(CHECKPOINT)
    facets |= file_facets(memory)
    if FAILED in facets or "failures" in memory["data"]:
        from engram.index import errors  # its patterns are too slow an import for hooks

        facets.update(*map(errors.facets_of_failure, errors.failures_of(memory)))
    return {facet for facet in facets if len(facet) <= _LONGEST_FACET}


def is_checkpoint(memory: Document) -> bool:
    return (memory["key"] or "").casefold().partition("/")[0] == CHECKPOINT


def tag_facet(tag: str) -> str:
    return f"tag:{tag.removeprefix('#')}".casefold()


def data_facet(name: str, value: object) -> str:
    return f"data:{name}={value if isinstance(value, str) else wire.dumps(value)}".casefold()
