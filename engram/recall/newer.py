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
    from collections.abc import Sequence
    from typing import TypeVar

    from buffer.records import Memory
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

    M = TypeVar("M", bound=Memory)

_MOST_BESIDE = 3
_LONGEST_CHAIN = 50
_BEST_FIRST: tuple[object, ...] = ("strong", "weak", "none")
_LINKED = f"""
SELECT id, seq FROM documents WHERE id {sqlite.IN_LIST} AND (
    EXISTS (SELECT 1 FROM changes WHERE older = seq)
    OR EXISTS (SELECT 1 FROM changes WHERE newer = seq)
)"""


def with_newer(reader: Reader, memories: Sequence[M], filters: Selection) -> list[M]:
    """The list, with each memory after what may have replaced it, and marked `outdated_by`.

    Evidence outdates nothing that is confirmed: it follows it, and both get `conflicts_with`.
    What is added is in the scope of `filters`, and ranks as the hit that brought it. Call this
    last: cutting the list may part a pair.
    """
    links = _Links(reader, filters, memories)
    given = {links.seqs[each["id"]]: each for each in memories if each["id"] in links.seqs}
    placed: set[int] = set()
    listed: list[M] = []

    def place(seq: int, cause: M, *, with_rivals: bool) -> None:
        if seq in placed:
            return
        placed.add(seq)
        memory = _ranked_as(cause, given.get(seq) or links.memory(seq))
        rivals = links.rivals(seq) if with_rivals or seq in given else []
        leads = memory["trust"] == CONFIRMED
        for other in links.latest(seq):
            place(other, cause, with_rivals=with_rivals)
        for other in () if leads else rivals:
            place(other, cause, with_rivals=False)
        listed.append(links.marked(memory, seq))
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


def _ranked_as(cause: M, memory: Memory) -> M:
    if "score" not in cause:
        return cast("M", memory)
    match = min(cause.get("match"), memory.get("match", "none"), key=_BEST_FIRST.index)
    return cast("M", {"count": 1, **memory, "score": cause.get("score"), "match": match})


class _Links:
    """The open changes around some memories, as far as they lie in the reader's scope."""

    def __init__(self, reader: Reader, filters: Selection, memories: Sequence[Memory]) -> None:
        self._reader = reader
        self._scope = any_of([clause(scope) for scope in filters.scopes])
        self._sides: dict[tuple[str, int], list[tuple[int, bool]]] = {}
        ids = [] if filters.of_the_past else [each["id"] for each in memories]
        self.seqs: dict[str, int] = dict(sqlite.rows(reader.db, _LINKED, wire.dumps(ids)))

    def memory(self, seq: int) -> Memory:
        return self._reader.memories([seq])[seq]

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
