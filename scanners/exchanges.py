"""From the records of a chat to one `exchange` for each request."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from scanners import wording
from scanners.conversation import LONGEST_REQUEST, Exchange
from scanners.keys import fingerprint
from scanners.records import (
    INJECTED,
    SUMMARY,
    Action,
    Cursor,
    EndOfChat,
    Failure,
    Item,
    Position,
    Prompt,
    Record,
    Remark,
    Reply,
    Result,
    Skip,
    Unit,
)

_NOT_NAMING = re.compile(r"@\S+|\W+")  # stores spell mentions and white space in their own ways
_NO_REQUEST = "[no request]"

CEREMONY = Skip("ceremony")
PRIVATE = Skip("private")


class Digest:
    """The cursor stays at the last request, which may yet go on."""

    def __init__(self, cursor: Cursor, items: Callable[[Exchange], Iterable[Item | Skip]]) -> None:
        self._items = items
        self._cursor = cursor
        self._current: Exchange | None = None
        self._named: list[str] = []  # the words that named messages since the cursor
        self._typed: list[Action] = []  # the person's own commands, until an answer has seen them
        # A slash command is a request only if the agent answers it: `/review` is, `/model` is not.
        self._command: tuple[Prompt, str, Position | None] | None = None
        self._printed = False  # it ran in the agent's program, and may start work too: `/goal`

    def of(self, records: Iterable[Record]) -> Iterator[Item | Skip | Unit]:
        """Other records than a chat's pass through."""
        for record in records:
            if isinstance(record, Action) and record.by_person:
                self._typed.append(record)
            elif isinstance(record, Reply | Action | Failure):
                yield from self._take_up()
                if self._current:
                    self._add(self._current, record)
            elif isinstance(record, Prompt):
                yield from self._prompt(record)
            elif isinstance(record, Result):
                if self._current and not self._typed:
                    self._current.see(record)
            elif isinstance(record, Remark):
                yield from self._remark(record)
            elif isinstance(record, EndOfChat):
                self._typed = []
                yield from self._finish()
            else:
                yield self._injected() if record is INJECTED else record
        yield from self._finish()

    def _take_up(self) -> Iterator[Item | Skip]:
        """The agent acts on a message that might have needed no answer."""
        if self._command and self._current and self._printed:
            self._current.hear(self._command[1], "person")
            self._command = None
        elif self._command:
            yield from self._open(*self._command)

    def _add(self, exchange: Exchange, record: Reply | Action | Failure) -> None:
        if self._typed and isinstance(record, Failure):
            return  # the person's, and not this exchange's
        exchange.add(record)
        if isinstance(record, Action) or (isinstance(record, Reply) and record.text):
            exchange.actions += self._typed
            self._typed = []

    def _remark(self, remark: Remark) -> Iterator[Skip]:
        if self._current and (words := wording.typed_in(wording.request_in(remark.text))):
            self._current.hear(words, "correcting")
        else:
            yield self._injected()

    def _prompt(self, prompt: Prompt) -> Iterator[Item | Skip]:
        self._printed = wording.is_command_output(prompt.text)
        if self._printed and self._command and " " in self._command[1]:
            yield self._injected()
            return
        self._command, current = None, self._current
        # Work that follows no request, as in a resumed chat, has nowhere else to go.
        unasked = None if current else (prompt, "", self._cursor.here)
        for command in wording.commands_typed_in(prompt.text):
            self._typed.append(Action(command=command, cwd=prompt.cwd))
        if not (request := wording.request_in(prompt.text)):
            self._command = unasked if prompt.id else None
            yield SUMMARY if prompt.summary else self._injected()
        elif wording.is_slash_command(prompt.text):
            self._command = prompt, request, self._cursor.here
        elif wording.is_ceremony(request):
            self._command = unasked if prompt.id and wording.asks_for_more(request) else None
            yield from self._ceremony(prompt, request)
        elif prompt.simulated or not (words := wording.typed_in(request)):
            if current:
                current.join(self._name(prompt, request))
            else:
                self._command = prompt, request, self._cursor.here
            yield self._injected()
        elif current and current.request and _belongs_to(current, prompt, words):
            current.join(self._name(prompt, request))
            current.hear(words, "correcting" if prompt.correcting else "person", prompt)
        else:
            yield from self._open(prompt, request, self._cursor.here)

    def _ceremony(self, prompt: Prompt, words: str) -> Iterator[Skip]:
        """After a question, "yes" is a decision."""
        if self._current and self._current.asked and wording.decides(words):
            self._current.hear(words, "person", prompt)
            return
        if self._current:
            self._current.carry_on(asked_to=wording.asks_for_more(words))
        yield CEREMONY

    def _injected(self) -> Skip:
        if self._current:
            self._current.carry_on(asked_to=True)
        return INJECTED

    def _open(
        self, prompt: Prompt, request: str, position: Position | None
    ) -> Iterator[Item | Skip]:
        yield from self._finish()
        for words in self._named:
            self._cursor.repeats[words] = self._cursor.repeats.get(words, 0) + 1
        self._named = []
        typed = "" if prompt.simulated else wording.typed_in(request)
        shown = wording.excerpt(typed, LONGEST_REQUEST) if typed else _NO_REQUEST
        self._current = Exchange(prompt, shown, self._name(prompt, request))
        self._current.actions += self._typed
        self._typed = []
        self._cursor.position = position or self._cursor.position

    def _name(self, prompt: Prompt, request: str) -> str:
        """Every release must give a message the same name, or what was purged would come back."""
        if prompt.id:
            return prompt.id
        words = _words_of(prompt, wording.excerpt(request, LONGEST_REQUEST))
        before = self._cursor.repeats.get(words, 0) + self._named.count(words)
        self._named.append(words)
        return f"{words}/{before}"

    def _finish(self) -> Iterator[Item | Skip]:
        if self._current:
            yield from self._items(self._current) if self._current.request else [PRIVATE]
        self._current = self._command = None


def _belongs_to(exchange: Exchange, prompt: Prompt, words: str) -> bool:
    """A wholly private message stands alone, so that its answer is left out with it."""
    follows = prompt.correcting or (wording.is_short_reply(words) and exchange.asked)
    return (
        follows and prompt.thread == exchange.prompt.thread and bool(wording.masked(words).strip())
    )


def _words_of(prompt: Prompt, request: str) -> str:
    words = _NOT_NAMING.sub("", request[:1000])[:300]
    return fingerprint(prompt.origin or prompt.thread, words)
