"""Giving a memory together with what may have replaced it. It needs only SQL."""

from __future__ import annotations

import time

from buffer import wire
from buffer.caller import CONFIRMED
from buffer.typed import cast
from engram.recall.selection import any_of, clause
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from buffer.api.changes import Pair
    from buffer.api.reading import Hit
    from buffer.records import Memory
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

    M = TypeVar("M", bound=Memory)

_MOST_BESIDE = 3
_LONGEST_CHAIN = 50
_OPENING = 500
_BEST_FIRST = ("strong", "weak", "none")
_LINKED = f"""
SELECT id, seq FROM documents WHERE id {sqlite.IN_LIST} AND (
    EXISTS (SELECT 1 FROM changes WHERE older = seq)
    OR EXISTS (SELECT 1 FROM changes WHERE newer = seq)
)"""

_HEIRS = """
SELECT seq, memory, heir, (SELECT max(seq) FROM claims WHERE claims.memory = heir)
FROM gave_way CROSS JOIN versions USING (seq) WHERE expires > ?"""


def with_newer(
    reader: Reader,
    memories: Sequence[M],
    filters: Selection,
    passes: Callable[[int], bool] = bool,
    stays: Callable[[M, Memory], bool] = lambda older, newer: False,
) -> list[M]:
    """The list, with each memory after what may have replaced it, and marked `outdated_by`.

    Evidence outdates nothing that is confirmed: it follows it, and both get `conflicts_with`.
    What is added is in the scope of `filters`, `passes` by its position, and ranks as the hit that
    brought it. An older that `stays` is followed by the newer instead. Call this last: cutting the
    list may part a pair.
    """
    links = _Links(reader, filters, memories)
    given = {links.seqs[each["id"]]: each for each in memories if each["id"] in links.seqs}
    placed: set[int] = set()
    listed: list[M] = []

    def place(seq: int, cause: M, *, with_rivals: bool) -> None:
        if seq in placed or not passes(seq):
            return
        placed.add(seq)
        memory = _ranked_as(cause, given.get(seq) or links.memory(seq))
        rivals = links.rivals(seq) if with_rivals or seq in given else []
        leads = memory["trust"] == CONFIRMED
        newer = links.latest(seq)
        for other in newer:
            if not stays(memory, links.memory(other)):
                place(other, cause, with_rivals=with_rivals)
        for other in () if leads else rivals:
            place(other, cause, with_rivals=False)
        listed.append(links.marked(memory, seq))
        for other in newer:
            place(other, cause, with_rivals=with_rivals)
        for other in rivals if leads else ():
            place(other, cause, with_rivals=False)

    for memory in memories:
        if seq := links.seqs.get(memory["id"]):
            place(seq, memory, with_rivals=True)
        else:
            listed.append(memory)
    return listed


def marked(reader: Reader, memories: Sequence[M], filters: Selection) -> list[M]:
    """With the marks alone, for a list whose order and members are given."""
    links = _Links(reader, filters, memories)
    return [
        links.marked(each, seq) if (seq := links.seqs.get(each["id"])) else each
        for each in memories
    ]


def open_changes(
    reader: Reader, filters: Selection, about: str, limit: int, offset: int = 0
) -> tuple[int, list[Pair]]:
    """How many there are, and the latest. With `about`, only those of that version."""
    where, bindings = any_of([clause(scope) for scope in filters.scopes])
    if about:
        seq = sqlite.value(reader.db, "SELECT seq FROM documents WHERE id = ?", about)
        where, bindings = f"{where} AND (older = ? OR newer = ?)", [*bindings, seq, seq]
    source = f"FROM open_changes CROSS JOIN versions ON seq = newer WHERE {where} AND ends > ?"
    bindings.append(time.time())
    latest = f"SELECT older, newer {source} ORDER BY newer DESC, older DESC LIMIT ? OFFSET ?"
    found = sqlite.rows(reader.db, latest, *bindings, limit, offset)
    memories = reader.memories([seq for pair in found for seq in pair])
    total = sqlite.value(reader.db, f"SELECT count(*) {source}", *bindings)
    return total, [{"older": memories[older], "newer": memories[newer]} for older, newer in found]


def heirs(reader: Reader) -> dict[int, int]:
    """For each version that was said to be replaced, the position of what stands in its place."""
    found = sqlite.rows(reader.db, _HEIRS, time.time())
    onward = {own: (heir, seq) for _, own, heir, seq in found}
    standing = {}
    for old, _, heir, seq in found:
        for _ in range(_LONGEST_CHAIN):
            if seq or heir not in onward:
                break
            heir, seq = onward[heir]
        if seq:
            standing[old] = seq
    return standing


def _ranked_as(cause: M, memory: Memory) -> M:
    """A hit's place, match and best passage go to what it brings with it."""
    if "score" not in cause or memory["id"] == cause["id"]:
        return cast("M", memory)
    hit = cast("Hit", cause)
    opening = {"part": "text", "text": memory["text"][:_OPENING], "start": 0, "score": 0}
    own = cast("Hit", {"count": 1, "match": "none", "passages": [opening], **memory})
    if "explain" in hit:  # its parts still sum to the score
        lift = round(hit["score"] - own.get("score", 0), 3)
        own["explain"] = {**own.get("explain", {}), "change of mind": lift}
    likeliest = max((each["score"] for each in hit["passages"]), default=0)
    return cast(
        "M",
        {
            **own,
            "score": hit["score"],
            "match": min(hit["match"], own["match"], key=_BEST_FIRST.index),
            "passages": [
                {**each, "score": max(each["score"], 0 if place else likeliest)}
                for place, each in enumerate(own["passages"])
            ],
        },
    )


class _Links:
    """The open changes around some memories, as far as they lie in the reader's scope."""

    def __init__(self, reader: Reader, filters: Selection, memories: Sequence[Memory]) -> None:
        self._reader = reader
        self._scope = any_of([clause(scope) for scope in filters.scopes])
        self._memories: dict[int, Memory] = {}
        self._sides: dict[tuple[str, int], list[tuple[int, bool]]] = {}
        ids = [] if filters.of_the_past else [each["id"] for each in memories]
        self.seqs: dict[str, int] = dict(sqlite.rows(reader.db, _LINKED, wire.dumps(ids)))

    def memory(self, seq: int) -> Memory:
        if seq not in self._memories:
            self._memories |= self._reader.memories([seq])
        return self._memories[seq]

    def marked(self, memory: M, seq: int) -> M:
        marks = {"outdated_by": self.latest(seq), "conflicts_with": self.rivals(seq)}
        ids = {name: [self.memory(each)["id"] for each in seqs] for name, seqs in marks.items()}
        return cast("M", {**memory, **{name: each for name, each in ids.items() if each}})

    def latest(self, seq: int) -> list[int]:
        """The ends of the changes that start here: of A, then B, then C, only C."""
        ends = []
        for end in self._successors(seq):
            for _ in range(_LONGEST_CHAIN):
                if not (further := self._successors(end)):
                    break
                end = further[0]
            ends.append(end)
        return list(dict.fromkeys(ends))

    def rivals(self, seq: int) -> list[int]:
        both = [*self._beside(seq, "newer", "older"), *self._beside(seq, "older", "newer")]
        return [other for other, disputed in both if disputed][:_MOST_BESIDE]

    def _successors(self, seq: int) -> list[int]:
        newer = self._beside(seq, "newer", "older")
        return [other for other, disputed in newer if not disputed][:_MOST_BESIDE]

    def _beside(self, seq: int, side: str, own: str) -> list[tuple[int, bool]]:
        """The latest first."""
        if (side, seq) not in self._sides:
            where, bindings = self._scope
            self._sides[side, seq] = sqlite.rows(
                self._reader.db,
                f"SELECT seq, disputed FROM open_changes CROSS JOIN versions ON seq = {side} "
                f"WHERE {own} = ? AND ends > ? AND {where} ORDER BY at DESC, since DESC",
                *(seq, time.time(), *bindings),
            )
        return self._sides[side, seq]
