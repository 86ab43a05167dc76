"""Finding an earlier failure like this one, and what was done until its command passed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Literal

from buffer import wire
from buffer.api.cures import Cure
from buffer.exchange import turns
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Memory
from engram.index import errors
from engram.index.errors import COMMAND_FACET, ERROR_FACET, Failure
from engram.recall.newer import with_newer
from engram.recall.steps import steps_after, worth_telling
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

_MOST_LINES = 120  # half from each end of an output
_MOST_TRIED = 20  # of the latest failures that are alike
_MOST_FOR_A_SEARCH = _MOST_NOTES = 2
_WORDS_SOUGHT = 5  # the longest, which are the rarest and so the quickest
_SHORTEST_SAID = 40
_FEWEST_QUOTED_WORDS = 3
_LONGEST_SAID = 400
_LAST = "\U0010ffff"


class Cures:
    """Within `filters`, and not from the conversation `thread`, which has its own past at hand."""

    def __init__(self, reader: Reader, filters: Selection, thread: str = "") -> None:
        self._reader, self._filters = reader, filters
        self._where, self._bindings = filters.where()
        if thread:
            self._where += " AND thread != ?"
            self._bindings.append(thread.casefold())

    def of_error(self, text: str, *, failed: bool = True) -> Iterator[Cure]:
        """Unless `text` is known to be of a failure, only lines that sound like one count."""
        known = self._known_in(_lines(text, failed))
        return self._cured([ERROR_FACET + each for each in known], "error")

    def of_quotation(self, text: str) -> Iterator[Cure]:
        """A person may quote only a part of an error."""
        is_part = len(text) <= _LONGEST_SAID and "\n" not in text and errors.sounds_wrong(text)
        words = errors.words_of(text) if is_part else []
        if len(words) < _FEWEST_QUOTED_WORDS or not errors.own_words(words):
            return
        sql = (
            "SELECT DISTINCT facet FROM facets WHERE facet BETWEEN ? AND ? "
            f"AND instr(' ' || substr(facet, {len(ERROR_FACET) + 1}) || ' ', ?) LIMIT {_MOST_TRIED}"
        )
        found = sqlite.rows(self._reader.db, sql, ERROR_FACET, ERROR_FACET + _LAST, _spaced(words))
        yield from self._cured([facet for (facet,) in found], "error")

    def of_command(self, command: str, exit_code: object, *, error_known: bool) -> Iterator[Cure]:
        """If both errors are known, they decide. The shell keeps only exit codes."""
        facet = COMMAND_FACET + errors.bare_command(command)
        for memory, failure in self._failures([facet]):
            codes = {str(code) for code in (exit_code, memory["data"].get("exit")) if code}
            if len(codes) < 2 and not (error_known and failure.error):
                yield from self._cure(memory, failure, "command")

    def notes_on(self, output: str, *, failed: bool = True) -> list[Memory]:
        """Deliberate memories that quote the error, each with what may have replaced it."""
        sql = (
            "SELECT seq FROM words CROSS JOIN versions ON seq = words.rowid WHERE words MATCH ? "
            f"AND kind IN {DELIBERATE_KINDS} AND {self._where} "
            f"ORDER BY words.rowid DESC LIMIT {_MOST_TRIED}"
        )
        notes: dict[str, Memory] = {}
        for core in errors.headlines("\n".join(_lines(output, failed))):
            parts = {part for word in core.split() for part in word.split("_") if part.isalpha()}
            if len(parts) < 2:
                continue
            query = " ".join(f'"{part}"' for part in sorted(parts, key=len)[-_WORDS_SOUGHT:])
            found = sqlite.rows(self._reader.db, sql, query, *self._bindings)
            for note in self._reader.memories([seq for (seq,) in found]).values():
                if any(f" {core} " in _spaced(errors.words_of(each)) for each in _sentences(note)):
                    notes[note["id"]] = note
        return (
            with_newer(self._reader, list(notes.values())[:_MOST_NOTES], self._filters)
            if notes
            else []
        )

    def _known_in(self, lines: Iterable[str]) -> list[str]:
        """The stored headlines that stand in these lines. Each is looked up by its first words."""
        said = {_spaced(words): words for words in map(errors.words_of, lines)}
        pairs = {f"{ERROR_FACET}{a} {b}" for words in said.values() for a, b in pairwise(words)}
        sql = (
            f"SELECT DISTINCT substr(facet, {len(ERROR_FACET) + 1}) FROM json_each(?) "
            "CROSS JOIN facets ON facet BETWEEN value AND value || ' ' || ?"
        )
        whole = "\n".join(said)
        found = sqlite.rows(self._reader.db, sql, wire.dumps(list(pairs)), _LAST) if pairs else []
        return [core for (core,) in found if f" {core} " in whole]

    def _cured(self, facets: list[str], same: Literal["error", "command"]) -> Iterator[Cure]:
        for memory, failure in self._failures(facets):
            yield from self._cure(memory, failure, same)

    def _failures(self, facets: list[str]) -> Iterator[tuple[Memory, Failure]]:
        """Those that share the most come first, then the latest."""
        if not facets:
            return
        sql = (
            f"SELECT seq FROM facets CROSS JOIN versions USING (seq) WHERE facet {sqlite.IN_LIST} "
            f"AND {self._where} GROUP BY seq ORDER BY count(*) DESC, at DESC LIMIT {_MOST_TRIED}"
        )
        for (seq,) in sqlite.rows(self._reader.db, sql, wire.dumps(facets), *self._bindings):
            memory = self._reader.memories([seq])[seq]
            for failure in errors.failures_of(memory):
                if not errors.facets_of_failure(failure).isdisjoint(facets):
                    yield memory, failure

    def _cure(
        self, memory: Memory, failure: Failure, same: Literal["error", "command"]
    ) -> Iterator[Cure]:
        then = steps_after(self._reader, memory) if failure.then is None else failure.then
        if then is not None:
            core, line = next(iter(errors.headlines(failure.error).items()), ("", ""))
            steps = worth_telling(then, failure.command)
            said = _explanation(memory, core) if memory["kind"] == "exchange" else ""
            yield _cure(memory, same, failure.command, line, steps, said)


def of_query(reader: Reader, filters: Selection, query: str) -> list[Cure]:
    """For an error that was pasted into a search."""
    if filters.of_the_past:
        return []
    cures = Cures(reader, filters)
    return best(_MOST_FOR_A_SEARCH, cures.of_error(query), cures.of_quotation(query))


def as_cure(note: Memory) -> Cure:
    outdated = "Possibly outdated: " if note.get("outdated_by") else ""
    return _cure(note, "error", "", "", [], outdated + note["text"])


def best(limit: int, *found: Iterable[Cure], retries: bool = False) -> list[Cure]:
    """The first that differ. With `retries`, a pass with nothing known before it counts, last."""
    distinct: dict[tuple[str, ...], Cure] = {}
    idle = []
    for cure in chain(*found):
        if not (cure["then"] or cure["said"]):
            idle.append(cure)
        elif len(distinct) < limit:
            distinct.setdefault(tuple(cure["then"]) or (cure["said"],), cure)
        if len(distinct) == limit:
            break
    return list(distinct.values()) or idle[: int(retries)]


def _cure(
    memory: Memory,
    same: Literal["error", "command"],
    command: str,
    error: str,
    then: list[str],
    said: str,
) -> Cure:
    return {
        "id": memory["id"],
        "at": memory["at"],
        "agent": memory["agent"],
        "kind": memory["kind"],
        "project": memory["project"],
        "trust": memory["trust"],
        "same": same,
        "command": command[: _LONGEST_SAID // 2],
        "error": error[:_LONGEST_SAID],
        "then": then,
        "said": said,
    }


def _explanation(exchange: Memory, core: str) -> str:
    """The agent's paragraph that has the most of the error's own words, if it has half."""
    text, own = exchange["text"], errors.own_words(core.split())
    answers = (text[start:end] for speaker, start, end in turns(text) if speaker == "agent")
    paragraphs = (each[:_LONGEST_SAID] for answer in answers for each in answer.split("\n\n"))
    spellings = [word.split("_") for word in own if len(word) > 2]

    def shared(paragraph: str) -> int:
        lower = paragraph.lower()
        return sum(all(part in lower for part in parts) for parts in spellings)

    whole = (each for each in paragraphs if len(each) >= _SHORTEST_SAID and each[-1] != ":")
    nearest = max(whole, key=shared, default="")
    return nearest.strip() if spellings and 2 * shared(nearest) >= len(spellings) else ""


def _sentences(note: Memory) -> Iterator[str]:
    return islice(errors.lines_of(note["text"].replace(". ", "\n")), _MOST_LINES)


def _lines(output: str, failed: bool) -> list[str]:
    lines, half = errors.lines_of(output), _MOST_LINES // 2
    return [
        each for each in lines[:half] + lines[half:][-half:] if failed or errors.sounds_wrong(each)
    ]


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "
