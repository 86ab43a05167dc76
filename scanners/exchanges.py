"""From the records of a chat to one `exchange` for each request."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from buffer import policy
from buffer.policy import private
from scanners import wording
from scanners.keys import fingerprint
from scanners.reach import reached
from scanners.records import (
    INJECTED,
    Action,
    Cursor,
    EndOfChat,
    Failure,
    Fields,
    Item,
    Position,
    Prompt,
    Record,
    Reply,
    Skip,
    Unit,
)

LONGEST_REQUEST = 4000
LONGEST_ANSWER = 12_000
_LONGEST_COMMAND = 200
_LONGEST_PATH = 300
_MOST_FILES, _MOST_COMMANDS, _MOST_ERRORS = 20, 15, 5
_SHORTEST_AFTERWORD = 200  # an answer to "ok" that is shorter, and did nothing, is politeness
_SHORTEST_FINDING = 400  # a reply this long is no remark between two tool calls
_ANSWERED = 1 << 40
_RANKED = 1 << 32
_NOT_NAMING = re.compile(r"@\S+|\W+")  # stores spell mentions and white space in their own ways

CEREMONY = Skip("ceremony")
PRIVATE = Skip("private")


class Exchange:
    def __init__(self, prompt: Prompt, request: str, name: str) -> None:
        self.prompt = prompt
        self.request = request
        self.name = name
        self.ended = prompt.at
        self.steps = 0
        self.earlier_answers: list[str] = []
        self.finding = ""  # the reply before the last, if it was long
        self.answer = ""
        self.acted = False
        self.at_rest = False  # whether the agent's last step was to speak
        self.changed: dict[str, None] = {}
        self.read: dict[str, None] = {}
        self.commands: dict[str, None] = {}
        self.errors: list[str] = []
        self.actions = [Action(touched=prompt.attached, mentioned=wording.mentions_in(request))]

    def add(self, record: Reply | Action | Failure) -> None:
        self.steps += 1
        if isinstance(record, Reply):
            said = wording.reply_in(record.text)
            if said and said != self.answer:
                self.finding = self.answer if len(self.answer) >= _SHORTEST_FINDING else ""
                self.answer, self.at_rest = said, True
            self.ended = record.at or self.ended
        elif isinstance(record, Action):
            self.acted, self.at_rest = True, False
            self.actions.append(record)
            self.changed |= dict.fromkeys(record.changed)
            self.read |= dict.fromkeys(record.read)
            if record.command:
                self.commands[record.command.strip()] = None
        elif len(self.errors) < _MOST_ERRORS:
            error = wording.error_in(record.output)
            self.errors += [error] if error and error not in self.errors else []

    def carry_on(self, *, asked_to: bool) -> None:
        """The person said "ok", or a hook woke the agent. What follows adds to the answer."""
        self.earlier_answers = self._answers()[-8:]
        self.finding = self.answer = ""
        self.acted, self.at_rest = asked_to, False

    def item(self, agent: str, unit: Unit, ignored: Callable[[str], bool]) -> Item:
        prompt = self.prompt
        cwd = prompt.cwd if prompt.cwd and os.path.isabs(prompt.cwd) else None
        answer = wording.excerpt("\n\n".join(self._answers()), LONGEST_ANSWER)
        changed = _paths(self.changed, cwd)
        read = [path for path in _paths(self.read, cwd) if path not in changed]
        commands = [command for command in self.commands if not ignored(command)]
        commands = [each for each in commands[-_MOST_COMMANDS:] if not _names_denied(each, cwd)]
        data = {
            "title": prompt.title and wording.excerpt(prompt.title, _LONGEST_PATH),
            "files": _shown(changed, cwd),
            "read": _shown(read, cwd),
            "commands": list(dict.fromkeys(map(_first_line, commands))),
            "errors": self.errors,
            "cwd": cwd,
            "pointer": unit.pointer,
        }
        text = f"Q: {self.request}\n\nA: {answer}" if answer else f"Q: {self.request}"
        fields: Fields = {
            "kind": "exchange",
            "key": f"{agent}/{self.name}",
            "agent": agent,
            "thread": prompt.thread,
            "text": private.still_public(text),
            "data": {name: value for name, value in data.items() if value},
        }
        span = (prompt.at, max(prompt.at, self.ended or 0)) if prompt.at else None
        worth = (_ANSWERED if answer else 0) + unit.rank * _RANKED + self.steps
        return Item(fields, span, cwd, changed + read, prompt.remote, worth, self.actions)

    def _answers(self) -> list[str]:
        """A short last word, such as "Saved to memory", does not displace the answer before it."""
        if len(self.answer) >= _SHORTEST_AFTERWORD:
            return [*self.earlier_answers, self.answer]
        polite = self.earlier_answers and not self.acted
        return [*self.earlier_answers, *filter(None, [self.finding, "" if polite else self.answer])]


class Digest:
    """The cursor stays at the last request, which may yet go on."""

    def __init__(
        self, unit: Unit, cursor: Cursor, agent: str, ignored: Callable[[str], bool]
    ) -> None:
        self._item = partial(Exchange.item, agent=agent, unit=unit, ignored=ignored)
        self._cursor = cursor
        self._current: Exchange | None = None
        self._last_words: str | None = None
        self._typed: list[Action] = []  # the person's own commands, until an answer has seen them
        # A slash command is a request only if the agent answers it: `/review` is, `/model` is not.
        self._command: tuple[Prompt, str, Position | None] | None = None

    def of(self, records: Iterable[Record]) -> Iterator[Item | Skip | Unit]:
        """Other records than a chat's pass through."""
        for record in records:
            if isinstance(record, Action) and record.by_person:
                self._typed.append(record)
            elif isinstance(record, Reply | Action | Failure):
                if self._command:
                    yield from self._open(*self._command)
                if self._current:
                    self._add(self._current, record)
            elif isinstance(record, Prompt):
                yield from self._prompt(record)
            elif isinstance(record, EndOfChat):
                self._typed = []
                yield from self._finish()
            else:
                yield self._injected() if record is INJECTED else record
        yield from self._finish()

    def _add(self, exchange: Exchange, record: Reply | Action | Failure) -> None:
        if self._typed and isinstance(record, Failure):
            return  # the person's, and not this exchange's
        exchange.add(record)
        if isinstance(record, Action) or (isinstance(record, Reply) and record.text):
            exchange.actions += self._typed
            self._typed = []

    def _prompt(self, prompt: Prompt) -> Iterator[Item | Skip]:
        self._command = None
        for command in wording.commands_typed_in(prompt.text):
            self._typed.append(Action(command=command, cwd=prompt.cwd))
        if not (request := wording.request_in(prompt.text)):
            yield self._injected()
        elif wording.is_slash_command(prompt.text):
            self._command = prompt, request, self._cursor.here
        elif wording.is_ceremony(request):
            if self._current:
                self._current.carry_on(asked_to=wording.asks_for_more(request))
            yield CEREMONY
        else:
            yield from self._open(prompt, request, self._cursor.here)

    def _injected(self) -> Skip:
        if self._current and self._current.at_rest:
            self._current.carry_on(asked_to=True)
        return INJECTED

    def _open(
        self, prompt: Prompt, request: str, position: Position | None
    ) -> Iterator[Item | Skip]:
        yield from self._finish()
        request, repeats = wording.excerpt(request, LONGEST_REQUEST), self._cursor.repeats
        if self._last_words:
            repeats[self._last_words] = repeats.get(self._last_words, 0) + 1
        words = self._last_words = None if prompt.id else _words_of(prompt, request)
        name = prompt.id or f"{words}/{repeats.get(words or '', 0)}"
        self._current = Exchange(prompt, request, name)
        self._current.actions += self._typed
        self._typed = []
        self._cursor.position = position or self._cursor.position

    def _finish(self) -> Iterator[Item | Skip]:
        if self._current:
            yield self._item(self._current) if self._current.request else PRIVATE
        self._current = self._command = None


def _words_of(prompt: Prompt, request: str) -> str:
    words = _NOT_NAMING.sub("", request[:1000])[:300]
    return fingerprint(prompt.origin or prompt.thread, words)


def _paths(paths: Iterable[str], cwd: str | None) -> list[str]:
    short = (path for path in paths if len(path) <= _LONGEST_PATH and path.isprintable())
    return list(dict.fromkeys(os.path.normpath(os.path.join(cwd or "", path)) for path in short))


def _shown(paths: list[str], cwd: str | None) -> list[str]:
    allowed = [path for path in paths[:_MOST_FILES] if not _is_denied(path)]
    return [path.removeprefix(f"{cwd}/") for path in allowed]


def _names_denied(command: str, cwd: str | None) -> bool:
    """In the line that would be shown."""
    return any(map(_is_denied, reached([Action(command=command.partition("\n")[0])], cwd)))


@lru_cache(4096)
def _is_denied(path: str) -> bool:
    return policy.denied(os.path.join("/", path)) is not None


def _first_line(command: str) -> str:
    """The later lines of an agent's command are mostly the body of a file or a script."""
    first, _, more = command.partition("\n")
    return wording.excerpt(first, _LONGEST_COMMAND) + (" …" if more else "")
