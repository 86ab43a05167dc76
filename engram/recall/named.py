"""What a question says about a memory's author, date or kind. These favour; they never filter."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date

import numpy as np

from buffer.caller import PERSON, UNKNOWN
from buffer.dates.periods import Period, period_in
from engram.index.vectors import Floats
from engram.recall.catalog import Catalog, Rows

_WORD = re.compile(r"[^\W_]+")
_KIND_OF_WORD = {
    word: kind
    for kind, words in {
        "decision": "decide decided decision decisions chose choose chosen",
        "preference": "prefer prefers preference preferences",
        "procedure": "procedure procedures",
        "task": "task tasks todo",
        "appointment": "appointment appointments",
        "command": "command commands",
        "commit": "commit commits committed",
        "edit": "edited",
    }.items()
    for word in words.split()
}
_DAY_SECONDS = 86_400
# Things are often written down some days after they happen, and seldom before.
_DAYS_TO_FADE_AFTER, _DAYS_TO_FADE_BEFORE = 7, 2


@dataclass(slots=True)
class Named:
    """One thing that the question names, and the words that name it."""

    signal: str
    words: str
    wanted: list[str] | Period

    def fit(self, catalog: Catalog, rows: Rows) -> Floats:
        """1 for rows that are what was named."""
        if isinstance(self.wanted, list):
            return catalog.is_in(self.signal, self.wanted, rows).astype(np.float32)
        days = ((catalog["at"][rows] - self.wanted.start) / _DAY_SECONDS).astype(np.float32)
        length = np.float32((self.wanted.end - self.wanted.start) / _DAY_SECONDS)
        distance = np.maximum((days - length) / _DAYS_TO_FADE_AFTER, -days / _DAYS_TO_FADE_BEFORE)
        return np.asarray(np.exp(-np.clip(distance, 0, 20)), np.float32)


class Names:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._agents_seen = 0
        self._agents_of_word: dict[str, list[str]] = {}

    def in_query(self, query: str, scope: Rows) -> list[Named]:
        words = list(dict.fromkeys(_WORD.findall(query.casefold())))
        found = []
        agents = self._agents_by_first_word()
        if naming := [word for word in words if word in agents]:
            wanted = [agent for word in naming for agent in agents[word]]
            found.append(Named("agent", " ".join(naming), wanted[:20]))
        if naming := [word for word in words if word in _KIND_OF_WORD]:
            found.append(Named("kind", " ".join(naming), [_KIND_OF_WORD[word] for word in naming]))
        today = date.today()
        latest = date.fromtimestamp(self._catalog["at"][scope[-1000:]].max())
        if period := period_in(query, today, min(latest, today)):
            found.append(Named("date", period.words, period))
        return found

    def _agents_by_first_word(self) -> dict[str, list[str]]:
        """People say "Claude" for `claude-code`."""
        agents = self._catalog.labels["agent"]
        if len(agents) != self._agents_seen:
            for agent in list(agents)[self._agents_seen :]:
                first = _WORD.search(agent)
                if first and len(first.group()) > 1 and agent not in (PERSON, UNKNOWN):
                    self._agents_of_word.setdefault(first.group(), []).append(agent)
            self._agents_seen = len(agents)
        return self._agents_of_word
