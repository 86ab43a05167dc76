"""An item of the review queue, with all that a person needs to rule on it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from buffer.api.review import Run, Waiting
from buffer.records import Event, Memory
from buffer.redacted import strings_in
from engram.recall.reader import Reader
from engram.recall.waiting import waiting_for
from engram.service.seen import stamp_of
from engram.service.target import lineage_of, shown
from engram.store import picking
from engram.store.authority import proposer_of
from engram.store.lineage import (
    CURRENT,
    FORGET,
    FORGOTTEN,
    PURGE,
    REDACT,
    REPLACE,
    Lineage,
    Version,
)
from engram.store.redaction import Redactions

_SIMILAR = 3
_LONGEST_DIFF_BY_WORDS = 1000


def item_of(
    reader: Reader, memory: Memory, recalls: dict[str, int], similar: bool
) -> Waiting | None:
    """None if the log has moved on from what the index holds."""
    lineage = lineage_of(reader, memory["memory"])
    version = lineage.versions[memory["id"]]
    if not version.review:
        return None
    others = rivals(lineage, version)
    item: Waiting = {
        "id": version.id,
        "version": version.id,
        "seen": stamp_of(lineage),
        "reason": version.review,
        "agent": version.body["agent"],
        "memory": shown(version, reader.projects),
        "against": [shown(other, reader.projects) for other in others],
        "diff": diff(others[-1].body["text"], version.body["text"]) if others else [],
        "feedback": [
            {"agent": body.get("agent"), "vote": body["vote"], "note": body.get("note")}
            for body in (vote["body"] for vote in version.votes)
        ],
        "recalls": sum(recalls.get(id_, 0) for id_ in lineage.versions),
        "similar": [],
    }
    if version.review in (FORGET, PURGE, REDACT):
        proposal = version.proposals[0]
        item |= {"id": proposal["id"], "agent": proposer_of(proposal), "against": []}
        item["diff"] = diff(version.body["text"], "")
    if version.review == REDACT:
        redaction = picking.read_by_id(reader.log, version.proposals[0]["body"]["redaction"])
        holder, text, left = to_mask(lineage, version, redaction)
        item |= {"memory": shown(holder, reader.projects), "diff": diff(text, left)}
    if similar:
        found = reader.searcher.similar(memory, _SIMILAR + len(others))
        item["similar"] = [each for each in found if each["id"] not in lineage.versions][:_SIMILAR]
    return item


def proposers(reader: Reader) -> dict[int, set[str]]:
    """Who asks to take each version away, by its row. The index knows only who wrote it."""
    found = {}
    for seq, id_, memory in waiting_for(reader, (FORGET, PURGE, REDACT)):
        proposals = lineage_of(reader, memory).versions[id_].proposals
        found[seq] = {proposer_of(each).casefold() for each in proposals}
    return found


def rivals(lineage: Lineage, version: Version) -> list[Version]:
    """The versions that would give way to this one."""
    others = [other for other in lineage.in_state(CURRENT) if other is not version]
    return others or (lineage.in_state(FORGOTTEN) if version.review == REPLACE else [])


def diff(old: str, new: str) -> list[Run]:
    """Runs of text, each `same`, `removed` or `added`. By words, or for long texts by lines."""
    before, after = (re.findall(r"\s+|\S+", text) for text in (old, new))
    by_lines = max(len(before), len(after)) > _LONGEST_DIFF_BY_WORDS
    if by_lines:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    runs: list[Run] = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        if a < b:
            runs.append(
                {"change": "same" if tag == "equal" else "removed", "text": "".join(before[a:b])}
            )
        if c < d and tag != "equal":
            runs.append({"change": "added", "text": "".join(after[c:d])})
    return runs


def to_mask(
    lineage: Lineage, waiting: Version, redaction: Sequence[Event]
) -> tuple[Version, str, str]:
    """The version where a proposed redaction's secret stands, and its text before and after.

    A secret that is only in another field, or in a vote's note, is shown below the text.
    """
    masking = Redactions(redaction, own=[event["id"] for event in redaction])
    for event in (waiting.event, *reversed(lineage.events)):
        version = lineage.versions.get(event["id"], waiting)
        if masking.events([event])[0] is event or "text" not in version.body:
            continue
        text = version.body["text"]
        if masking.text(text) == text:
            holding = (each for each in strings_in(event["body"]) if masking.text(each) != each)
            text = "\n".join([text, *holding])
        return version, text, masking.text(text)
    return waiting, waiting.body["text"], waiting.body["text"]
