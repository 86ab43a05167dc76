"""What a memory asserts, as far as its wording shows: its subject, its values, what it gives up."""

from __future__ import annotations

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import apsw

from engram.index.changes import vocabulary as known
from engram.index.schema import TOKENIZER
from engram.index.words import spaced

READ_CHARACTERS = 600
SHORTEST_PREFIX = 4
_TOKEN = re.compile(r"->|[^\W_]+(?:(?:[.:/_@-]|'(?=t\b))[^\W_]+)*[+#]*|[,;:.!?()=→]")
_POSSESSIVE = re.compile(r"'(?:s|ve|re|ll|d|m)\b")
_QUANTITY = re.compile(r"[\d.:]+[a-z]{0,3}")
_JOINTS = re.compile(r"[.:/_@-]")
_LONGEST_NAME = 4
_stemmer = apsw.Connection("").fts5_tokenizer(TOKENIZER[0], list(TOKENIZER[1:]))
_stemming = threading.Lock()


class Word(NamedTuple):
    stem: str
    value: bool  # a number, a name or a time, as against a word that says what is spoken of
    quantity: bool
    after: str  # the little word that its phrase follows
    joined: bool  # whether it directly follows another word that says something
    phrase: int  # the same for words that are joined


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[Word, ...]  # without little words and words of change
    stems: frozenset[str]  # with the parts of compounds
    beginnings: dict[str, list[str]]  # the longer stems, by their first letters
    cues: frozenset[str]  # the names in `vocabulary.CUES` that it matches
    given_up: tuple[frozenset[str], ...]  # each thing that it names as the old choice
    adopted: frozenset[str]  # what it names as the new one
    sides: frozenset[tuple[int, str]]  # such as staging, as against production
    topic: frozenset[str]  # what it is about: its first phrase that is no value
    predicate: str  # as `built` in "the docs are built with"

    @property
    def tells_of_change(self) -> bool:
        return bool(self.cues & known.OF_CHANGE)


@lru_cache(50_000)
def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    with _stemming:
        tokens: Any = _stemmer(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    stem: str = tokens[0][2] if len(tokens) == 1 else word
    return known.SAME.get(word, stem)


def claim_of(text: str, rejected: str = "") -> Claim:
    """`rejected` holds the options that a decision turned down."""
    text = spaced(text[:READ_CHARACTERS], for_query=True).replace("\u2019", "'")
    text = _POSSESSIVE.sub("", text)
    plain = f" {' '.join(_TOKEN.findall(text)).lower()} "
    cues = {name for name, pattern in known.CUES.items() if pattern.search(plain)}
    if "adding" in cues:
        cues.discard("dating")  # "now also"
    if rejected:
        cues.add("overruling")
    given_up = [
        *(_name(found[1].split()) for found in known.OLD_FOLLOWS.finditer(plain)),
        *(_name(plain[: found.start()].split()[::-1]) for found in known.OLD_LEADS.finditer(plain)),
        *(_name(_TOKEN.findall(option.lower())) for option in rejected.splitlines()),
    ]
    old = frozenset[str]().union(*given_up)
    adopted = (_name(found[1].split()) for found in known.NEW_FOLLOWS.finditer(plain))
    stated = _TOKEN.findall(known.REASON.sub("", text))
    words = _words(stated, opens_with_name=bool(known.AFTER_A_NAME.match(plain)))
    parts = {_stem(part) for word in words for part in _JOINTS.split(word.stem) if part.isalpha()}
    stems = frozenset(word.stem for word in words) | parts
    beginnings: dict[str, list[str]] = {}
    for stem in stems:
        if len(stem) >= SHORTEST_PREFIX and stem.isalpha():
            beginnings.setdefault(stem[:SHORTEST_PREFIX], []).append(stem)
    return Claim(
        tuple(words),
        stems,
        beginnings,
        frozenset(cues),
        tuple(filter(None, given_up)),
        frozenset[str]().union(*adopted) - old if cues & known.OF_CHANGE else frozenset(),
        frozenset(known.SIDES[each] for each in plain.split() if each in known.SIDES),
        _topic(words),
        _stem(said[1]) if (said := known.PREDICATE.search(plain)) else "",
    )


def _topic(words: list[Word]) -> frozenset[str]:
    plain = [word for word in words if not word.value]
    return frozenset(word.stem for word in plain if word.phrase == plain[0].phrase)


@lru_cache(50_000)
def _says_nothing(token: str) -> bool:
    return token in known.LITTLE or not token[0].isalnum() or bool(known.CUE_WORD.fullmatch(token))


def _name(tokens: list[str]) -> frozenset[str]:
    """The run of words that the tokens start with."""
    stems: list[str] = []
    for token in tokens[: 2 * _LONGEST_NAME]:
        if not _says_nothing(token):
            stems.append(_stem(token))
        elif stems or token not in known.LEAD_IN:
            break
    return frozenset(stems[:_LONGEST_NAME])


def _words(tokens: list[str], *, opens_with_name: bool) -> list[Word]:
    words: list[Word] = []
    after, joined, opening = "", False, not opens_with_name
    for token in tokens:
        lower = token.lower()
        if _says_nothing(lower):
            after, joined = after if lower in known.ARTICLES else lower, False
        else:
            quantity = lower in known.QUANTITIES or bool(_QUANTITY.fullmatch(lower))
            named = token[opening:] != lower[opening:] or not lower.replace("-", "").isalpha()
            value = quantity or named or (after in known.BEFORE_A_CHOICE and not joined)
            phrase = words[-1].phrase + (not joined) if words else 0
            words.append(Word(_stem(lower), value, quantity, after, joined, phrase))
            joined = True
        opening = token in ".!?"
    if words and words[-1].after in ("is", "are") and not words[-1].joined:
        words[-1] = words[-1]._replace(value=True)  # as in "the proxy is nginx"
    return words
