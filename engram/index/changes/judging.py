"""Whether one claim may replace another. It depends on the two alone, never on the rest.

`python -m benchmarks.changes.fitting` fits the weights.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from typing import NamedTuple

import orjson

from engram.index.changes.claim import SHORTEST_PREFIX, Claim, Word
from engram.index.changes.vocabulary import BEFORE_A_VALUE, CUE_WORD

WEIGHTS: dict[str, dict[str, float]] = orjson.loads(
    files(__package__).joinpath("weights.json").read_bytes()
)
_A_FEW, _MOST_COUNTED = 3, 4
_NARROWING = frozenset(("for", "when", "if", "about"))


class _Difference(NamedTuple):
    old: tuple[Word, ...]
    new: tuple[Word, ...]
    next: Word | None  # the shared word that follows it


def may_replace(newer: Claim, older: Claim, cosine: float | None) -> bool:
    """Without a `cosine`, by the words alone."""
    if "asking" in newer.cues:
        return False
    if newer.stems.isdisjoint(older.stems) and (cosine is None or not newer.tells_of_change):
        return False
    weights = WEIGHTS["words" if cosine is None else "meaning"]
    found = signs(newer, older, cosine or 0)
    return sum(weights[name] * found[name] for name in found) > 0


def signs(newer: Claim, older: Claim, cosine: float) -> dict[str, float]:
    """Empty if the newer says nothing that the older does not."""
    fresh = [word for word in newer.words if not _holds(older, word.stem)]
    stale = [word for word in older.words if not _holds(newer, word.stem)]
    dropped = frozenset[str]().union(*older.given_up)
    given_up = frozenset[str]().union(*newer.given_up) - dropped
    named = [
        sum(_holds(older, stem) and stem not in dropped for stem in name) / len(name)
        for name in newer.given_up
    ]
    flipped = bool(newer.cues & {"denying", "ending"}) != bool(older.cues & {"denying", "ending"})
    reordered = bool(newer.adopted & dropped)
    if not (fresh or flipped or any(named) or reordered):
        return {}
    told = newer.tells_of_change or any(named)
    subject = [w for w in newer.words if not (w.value or w.stem in newer.adopted)]
    if 1 in named:  # the old choice says what is meant, and the rest may be the new one
        subject = [w for w in subject if w not in fresh or _is_object(w)]
    other_subject = _counted([word for word in subject if word in fresh])
    quantities = all(any(word.quantity for word in each) for each in (fresh, stale))
    adopts = any(word.stem in newer.adopted for word in fresh)
    names_value = reordered or any(w.value and w.stem in given_up for w in older.words)
    plainly = bool(newer.cues & {"swapping", "overruling", "ending"})
    gives_up = any(named) or flipped or adopts
    both = [each for each in _differences(newer, older) if each.old and each.new]
    speaking_for = {
        "cosine": cosine,
        "cosine, if told": cosine * told,
        "told": told,
        "names the old value": names_value,
        "denies the same": flipped and not (fresh and stale),
        "all of its subject, if told": told and bool(subject) and not other_subject,
        "speaks of the older's topic, if told": _share(older.topic, newer) * told,
        "has a topic of the older's": _share(newer.topic, older),
        "another quantity": quantities,
        "another name": all(any(_is_name(w) for w in each) for each in (fresh, stale)),
        "a new value, if told": told and _has_value(stale) and (_has_value(fresh) or adopts),
        "one value for another": _is_one_value(fresh, newer) and _is_one_value(stale, older),
    }
    against = {
        "always": 1,
        "names something else": bool(named) and not any(named),
        "names part of something else": 0 < max(named, default=0) < 1,
        "moves something else": any(named) and any(w in fresh for w in subject),
        "adds": "adding" in newer.cues,
        "events": "happening" in newer.cues and not told,
        "one of many": "one of many" in newer.cues & older.cues and not (told or quantities),
        "shares no word": len(fresh) == len(newer.words),
        "words of another subject": other_subject,
        "words of another subject, if not told": other_subject * (not told),
        "much else in the newer": _beyond_a_few(fresh),
        "much else in the older": 0 if names_value and plainly else _beyond_a_few(stale),
        "told only by a denial": told and not newer.tells_of_change and bool(fresh and stale),
        "no new value": not (_has_value(fresh) or gives_up),
        "another sort of value": _sorts(fresh) ^ _sorts(stale) == {True, False},
        "another predicate": "" != newer.predicate != older.predicate != "",
        "two differences": len(both) > 1 and not told,
        "another of its kind": any(map(_qualifies, both)) and 1 not in named,
        "another number of its kind": any(map(_numbers, both)) and not told,
        "another purpose": _purpose(fresh) and _purpose(stale),
        "only for some purpose": flipped and _purpose(fresh),
        "another side": _on_other_sides(newer, older),
    }
    return speaking_for | {name: -value for name, value in against.items()}


def _holds(claim: Claim, stem: str) -> bool:
    """Also in a longer or a shorter form, as `host` is in `hostname`."""
    if stem in claim.stems:
        return True
    alike = claim.beginnings.get(stem[:SHORTEST_PREFIX], ()) if stem.isalpha() else ()
    return any(each.startswith(stem) or stem.startswith(each) for each in alike)


def _counted(words: list[Word]) -> float:
    return min(len(words), _MOST_COUNTED) / _MOST_COUNTED


def _beyond_a_few(words: list[Word]) -> float:
    return math.log2(max(len(words) / _A_FEW, 1))


def _is_object(word: Word) -> bool:
    """As `backups` is in "moved backups from S3"."""
    return bool(CUE_WORD.fullmatch(word.after)) and word.after not in ("now", "instead")


def _share(stems: frozenset[str], claim: Claim) -> float:
    return sum(_holds(claim, stem) for stem in stems) / len(stems) if stems else 0


def _sorts(words: list[Word]) -> set[bool]:
    return {word.quantity for word in words if word.value}


def _is_name(word: Word) -> bool:
    return word.value and not word.quantity


def _is_one_value(words: list[Word], claim: Claim) -> bool:
    """Whether they are all of one phrase, which stands where a value does."""
    if len({word.phrase for word in words}) != 1:
        return False
    whole = [word for word in claim.words if word.phrase == words[0].phrase]
    in_place = words[0].after in BEFORE_A_VALUE and words[-1] == whole[-1]
    return in_place or all(word.value for word in words)


def _has_value(words: Sequence[Word]) -> bool:
    return any(word.value for word in words)


def _differences(newer: Claim, older: Claim) -> list[_Difference]:
    old, new = older.words, newer.words
    matcher = SequenceMatcher(None, [w.stem for w in old], [w.stem for w in new], autojunk=False)
    return [
        _Difference(old[a:b], new[c:d], new[d] if d < len(new) and b < len(old) else None)
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]


def _qualifies(difference: _Difference) -> bool:
    """As in "access logs" and "audit logs"."""
    old, new, following = difference
    return bool(following and following.joined and not (old[-1].quantity or new[-1].quantity))


def _purpose(words: list[Word]) -> bool:
    """As in "for the queue" and "for caching"."""
    return any(word.after in _NARROWING and not word.quantity for word in words)


def _numbers(difference: _Difference) -> bool:
    """As in "build 812 passed" and "in zone 2": a number that says which one is meant."""
    old, new, following = difference
    if not all(each[0].joined and each[0].value for each in (old, new)):
        return False
    if new[0].after in ("in", "for", "of"):
        return new[0].quantity and new[0].stem.isdigit()
    return not new[0].after and following is not None and not following.quantity


def _on_other_sides(newer: Claim, older: Claim) -> bool:
    kinds = {kind for kind, _ in newer.sides} & {kind for kind, _ in older.sides}
    return bool(kinds - {kind for kind, _ in newer.sides & older.sides})
