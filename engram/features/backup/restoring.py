"""Merging an archive into a home. It only adds, so nothing newer is lost and no purge undone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import BinaryIO, Protocol, TypeVar

from buffer import durable
from buffer.api.backup import Archived, Import, Imported, RestoreDrafts
from buffer.api.request import Request
from buffer.api.upkeep import FinishErasing
from buffer.home import Home
from engram.features.backup import archive
from engram.features.backup.archive import CONFIG, DRAFT, EVENT, Progress
from engram.store import foreign

A = TypeVar("A")


class Ask(Protocol):
    """Asks the daemon, as whoever is restoring."""

    def __call__(self, request: Request[A]) -> A: ...


class Restored(Imported):
    buffered: int


def restore(home: Home, file: BinaryIO, total: Archived, ask: Ask, progress: Progress) -> Restored:
    """`total` is from `archive.verify`, so that nothing changes unless the whole file is sound."""
    counts: Counter[str] = Counter()
    notices: list[str] = []
    for kind, values in foreign.batches(archive.records(file)):
        if kind == CONFIG:
            notices += _restore_settings(home, values[0])
        elif kind == EVENT:
            counts.update(ask(Import(events=values)))
            progress(f"merged {counts['added'] + counts['known']:,} of {total['events']:,} events")
    if total["buffered"]:  # last, because a draft is admitted against the events before it
        leading = takewhile(lambda record: record[0] != EVENT, archive.records(file))
        for kind, values in foreign.batches(leading):
            if kind == DRAFT:
                counts.update(ask(RestoreDrafts(drafts=values)))
    ask(FinishErasing())
    answer = foreign.summary(counts)
    return {**answer, "buffered": total["buffered"], "notices": notices + answer["notices"]}


def _restore_settings(home: Home, archived: str) -> Iterator[str]:
    present = archive.settings(home)
    if present is None:
        durable.write_file(home.config, archived.encode())
        yield f"This home had no settings, so {home.config} was restored too."
        if archive.API_KEY.search(archived):
            yield "An archive holds no api_key, so write it there again."
    elif present != archived:
        yield f"The archive's settings differ from {home.config}, which was left as it is."
