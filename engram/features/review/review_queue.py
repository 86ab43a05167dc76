"""What waits for a person, in the order that it matters."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

import orjson

from buffer.wire import Json
from engram.recall.reader import Reader
from engram.service.target import lineage_of, shown
from engram.store import sqlite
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
from engram.store.log_format import SELECT_EVENTS
from engram.store.redaction import Redactions

_SIMILAR = 3
_LONGEST_DIFF_BY_WORDS = 1000


def item_of(reader: Reader, memory: Json, recalls: dict[str, int], similar: bool) -> Json | None:
    """None if the log has moved on from what the index holds."""
    lineage = lineage_of(reader, memory["memory"])
    version = lineage.versions[memory["id"]]
    if not version.review:
        return None
    others = rivals(lineage, version)
    item: Json = {
        "id": version.id,
        "reason": version.review,
        "agent": version.body["agent"],
        "memory": shown(version, reader.projects),
        "against": [shown(other, reader.projects) for other in others],
        "diff": diff(others[-1].body["text"], version.body["text"]) if others else [],
        "feedback": [
            {name: vote["body"].get(name) for name in ("agent", "vote", "note")}
            for vote in version.votes
        ],
        "recalls": sum(recalls.get(id_, 0) for id_ in lineage.versions),
        "similar": [],
    }
    if version.review in (FORGET, PURGE, REDACT):
        proposal, text = version.proposals[0], version.body["text"]
        agent = proposer_of(proposal)
        item |= {"id": proposal["id"], "agent": agent, "against": []}
        left = _masked(reader, proposal, text) if version.review == REDACT else ""
        item["diff"] = diff(text, left)
    if similar:
        found = reader.searcher.similar(memory, _SIMILAR + len(others))
        item["similar"] = [each for each in found if each["id"] not in lineage.versions][:_SIMILAR]
    return item


def rivals(lineage: Lineage, version: Version) -> list[Version]:
    """The versions that would give way to this one."""
    others = [other for other in lineage.in_state(CURRENT) if other is not version]
    return others or (lineage.in_state(FORGOTTEN) if version.review == REPLACE else [])


def diff(old: str, new: str) -> list[Json]:
    """Runs of text, each `same`, `removed` or `added`. By words, or for long texts by lines."""
    before, after = (re.findall(r"\s+|\S+", text) for text in (old, new))
    by_lines = max(len(before), len(after)) > _LONGEST_DIFF_BY_WORDS
    if by_lines:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    runs = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        parts = {"removed": before[a:b], "added": after[c:d]}
        for change, part in ({"same": before[a:b]} if tag == "equal" else parts).items():
            if part:
                runs.append({"change": change, "text": "".join(part)})
    return runs


def _masked(reader: Reader, proposal: Json, text: str) -> str:
    redaction = proposal["body"]["redaction"]
    rows = sqlite.rows(reader.log, f"{SELECT_EVENTS} WHERE id = ?", redaction)
    return Redactions([orjson.loads(line) for _, line in rows], own=[redaction]).text(text)
