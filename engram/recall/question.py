"""A query as terms. It never reaches FTS5's query syntax, so any text is a valid one."""

from __future__ import annotations

import re
from typing import Any

import apsw

from engram.index import words
from engram.index.schema import TOKENIZER

STOP_WORDS = frozenset(
    """
a about after again all also am an and any are as at be because been before being both but by can
could d did do does doing done down during each few for from further had has have having he her
here hers him his how i if in into is it its itself just ll m me might more most must my no nor
not of off on once only or other our ours out over own re s same shall she should so some such t
than that the their theirs them then there these they this those through to too under until up us
ve very was we were what when where which while who whom whose why will with would you your yours
""".split()
)
# Has an underscore, an inner capital, both letters and digits, a file's ending, or many digits.
_LIKE_CODE = re.compile(
    r"\w_\w|[a-z][A-Z]|[A-Za-z]-?\d|\d(?!st|nd|rd|th)[A-Za-z]|\w\w\.[a-z]|::|\d{5}"
)


class Terms:
    """Stems text exactly as the word index does."""

    def __init__(self, db: apsw.Connection) -> None:
        self._tokenizer = db.fts5_tokenizer(TOKENIZER[0], list(TOKENIZER[1:]))

    def stems(self, text: str) -> list[str]:
        return [stem for _, stem in self._words(text)]

    def of_query(self, query: str) -> list[str]:
        """Stop words count only where there is nothing else."""
        found = self._words(words.spaced(query, for_query=True))
        found += self._words(" ".join(words.identifier_parts(query)))
        telling = [stem for word, stem in found if word not in STOP_WORDS]
        wholes = self.stems(" ".join(words.whole_identifiers(query)))
        return list(dict.fromkeys(wholes + (telling or [stem for _, stem in found])))

    def beginnings(self, query: str) -> dict[str, str]:
        """By stem, how the words that have it begin, to find them in a text without the index."""
        parts = " ".join(words.identifier_parts(query))
        found = self._words(f"{words.spaced(query, for_query=True)} {parts}")
        # Stemming takes an ending off, and then changes at most the last two letters.
        return {
            stem: next(filter(word.startswith, (stem, stem[:-1], stem[:-2], word))) or word
            for word, stem in found
        }

    def identifiers(self, query: str) -> set[str]:
        """The terms that stand for a whole identifier, such as `ERR_CONN_42` or `userStore`."""
        found: set[str] = set()
        for word in filter(_LIKE_CODE.search, query.split()):
            found.update(self.stems(" ".join(words.whole_identifiers(word)) or word))
        return found

    def _words(self, text: str) -> list[tuple[str, str]]:
        utf8 = text.encode()
        tokens: Any = self._tokenizer(utf8, apsw.FTS5_TOKENIZE_DOCUMENT, None)
        return [(utf8[start:end].decode().lower(), stem) for start, end, stem in tokens]
