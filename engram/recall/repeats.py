"""How each run of a repeated command ended, since its one hit shows only the last."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from buffer.api.reading import Hit
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

_LATEST_EXITS = 10
_REPEATS = (
    "SELECT seq FROM versions INDEXED BY versions_digest WHERE digest = "
    "(SELECT digest FROM documents JOIN versions USING (seq) WHERE id = ?) AND {where}"
)


def mark_outcomes(reader: Reader, hits: Iterable[Hit], filters: Selection) -> None:
    where, bindings = filters.where()
    repeats = _REPEATS.format(where=where)
    failed = f"SELECT count(*) FROM facets WHERE facet = 'failed' AND seq IN ({repeats})"
    exits = (
        f"SELECT document ->> '$.data.exit' FROM ({repeats} ORDER BY at DESC, seq DESC "
        f"LIMIT {_LATEST_EXITS}) CROSS JOIN documents USING (seq)"
    )
    for hit in hits:
        asked = (hit["id"], *bindings)
        if hit["kind"] != "command" or not (failures := sqlite.value(reader.db, failed, *asked)):
            continue
        if len(latest := sqlite.rows(reader.db, exits, *asked)) > 1:
            hit["count"] = sqlite.value(reader.db, f"SELECT count(*) FROM ({repeats})", *asked)
            hit["failures"], hit["exits"] = failures, [code for (code,) in reversed(latest)]
