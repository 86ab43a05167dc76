"""The read side of a home: in the daemon, or straight from the files when there is none."""

from __future__ import annotations

from buffer import wire
from buffer.errors import Unavailable
from engram.index import schema, tallies
from engram.recall import listing
from engram.store import log_format, sqlite
from engram.store.projects import Projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.home import Home
    from buffer.records import Memory
    from engram.recall.listing import Cursor
    from engram.recall.model import Model
    from engram.recall.search import Searcher
    from engram.recall.selection import Selection

_SELECT_MEMORIES = (
    "SELECT seq, document, trust, state FROM versions JOIN documents USING (seq) "
    f"WHERE seq {sqlite.IN_LIST}"
)


class Reader:
    """Used from one thread. Listings need only SQL, so numpy is loaded by the first search."""

    def __init__(self, home: Home, projects: Projects | None = None) -> None:
        self.home = home
        self.log = log_format.open_for_reading(home.log)
        self.projects = projects or Projects(log_format.aliases(self.log))
        self.db = sqlite.open_readonly(home.index)
        if self.db.pragma("user_version") != schema.INDEX_VERSION:
            raise Unavailable("the index was built by another version of Engram")
        self.model: Model | None = None
        self._searcher: Searcher | None = None

    def close(self) -> None:
        self.db.close()
        self.log.close()

    @property
    def searcher(self) -> Searcher:
        if self._searcher is None:
            from engram.recall.search import Searcher

            self._searcher = Searcher(self)
        return self._searcher

    def memories(self, seqs: Sequence[int]) -> dict[int, Memory]:
        """Versions as users see them, in the order asked for."""
        found = {}
        for seq, document, trust, state in sqlite.rows(self.db, _SELECT_MEMORIES, wire.dumps(seqs)):
            memory: Memory = wire.loads(document.encode())
            memory["project"] = self.projects.name_of(memory["project"])
            found[seq] = memory | {"trust": trust, "state": state}
        return {seq: found[seq] for seq in seqs if seq in found}

    def newest(self, filters: Selection, limit: int, before: Cursor = listing.END) -> list[Memory]:
        if filters.of_the_past and self._searcher:  # no index serves this, but arrays are quick
            self._searcher.refresh()
            seqs = self._searcher.catalog.newest(filters, limit, before)
        else:
            seqs = listing.newest(self.db, filters, limit, before)
        return list(self.memories(seqs).values())

    def count(self) -> int:
        """Memories that a search of all projects could find."""
        return sum(count for _, count in tallies.totals(self.db, "trust"))

    def logged(self) -> int:
        """Events of any type."""
        return int(sqlite.value(self.log, "SELECT coalesce(max(seq), 0) FROM events"))

    def unindexed(self) -> int:
        """Events about memories that the index has yet to take in."""
        after = "SELECT count(*) FROM events WHERE seq > ? AND +memory IS NOT NULL"
        return int(sqlite.value(self.log, after, sqlite.mark(self.db, "position") or 0))
