"""One request with all that was said and done about it, and the memories that hold that."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from buffer import policy
from buffer.events import key_id
from buffer.exchange import FailedCommand, Speaker, joined, part_key, written
from buffer.policy import private
from buffer.policy.paths import telling_names
from buffer.shell_syntax import only_looks
from scanners import failures, wording
from scanners.published import published_by
from scanners.reach import reached
from scanners.records import Action, Failure, Fields, Item, Prompt, Reply, Result, Unit
from scanners.tools import answers_in

LONGEST_REQUEST = 16_000
LONGEST_REPLY = 50_000
PART = 6000  # characters after which a memory takes no further turn, and so stops changing
_RECALLED_REQUEST = 200  # of the request, at the head of each later part
_LONGEST_COMMAND = 200
_LONGEST_PATH = 300
_MOST_FILES, _MOST_COMMANDS, _MOST_ERRORS, _MOST_FAILURES, _MOST_NEXT = 20, 30, 5, 8, 6
_SHORTEST_AFTERWORD = 200  # an answer to "thanks" that is shorter, and did nothing, is politeness
_HIDDEN_FILES = r"[\s/]\.\w*[*?[{]"
_MAY_NAME_DENIED = re.compile("|".join([*map(re.escape, telling_names()), _HIDDEN_FILES]))
_ANSWERED = 1 << 40
_RANKED = 1 << 32


@dataclass(slots=True)
class Said:
    under: str  # the name of the request that it followed
    speaker: Speaker
    text: str
    polite: bool = False


@dataclass(slots=True)
class Call:
    under: str
    action: Action
    output: str | None = None  # if it failed
    refused: bool = False

    @property
    def succeeded(self) -> bool:
        return self.output is None and not self.refused


@dataclass(slots=True)
class _Part:
    turns: list[str]
    calls: list[int] = field(default_factory=list)  # places among all the exchange's calls


class Exchange:
    def __init__(self, prompt: Prompt, request: str, name: str) -> None:
        self.prompt = prompt
        self.request = request
        self.name = name
        self.joined: list[str] = []  # the names of later messages that belong to this request
        self.ended = prompt.at
        self.actions = [Action(touched=prompt.attached, mentioned=wording.mentions_in(request))]
        self._under = name
        self._records = 0
        self._steps: list[Said | Call] = []
        self._calls: dict[str | None, Call] = {}  # by id, and the last one under None
        self._last_reply = ""
        self._thanked = False

    @property
    def asked(self) -> bool:
        """Whether the agent's last step was to put a question to the person."""
        last = self._steps[-1] if self._steps else None
        return isinstance(last, Said) and last.speaker == "agent" and wording.asks(last.text)

    def add(self, record: Reply | Action | Failure) -> None:
        self._records += 1
        if isinstance(record, Reply):
            self._reply(record)
        elif isinstance(record, Action):
            self._call(record)
        else:
            self._fail(record)

    def see(self, result: Result) -> None:
        if not (call := self._calls.get(result.call)):
            return
        output, command = result.output, call.action.command
        if call.action.asks and (answers := answers_in(output)):
            self.hear(answers, "person")
        elif command and isinstance(output, str) and failures.is_hidden_in(output, command):
            call.output = call.output or output

    def join(self, name: str) -> None:
        """What follows is under a message that is no request of its own."""
        self.joined.append(name)
        self._under = name

    def hear(self, words: str, speaker: Speaker, prompt: Prompt | None = None) -> None:
        """The person spoke again. A source may write such words twice before they are answered."""
        for place in range(len(self._steps) - 1, -1, -1):
            step = self._steps[place]
            if isinstance(step, Call) or step.speaker == "agent":
                break
            if step.text == words:
                del self._steps[place]
        self._steps.append(Said(self._under, speaker, words))
        self._last_reply, self._thanked = "", False
        attached = prompt.attached if prompt else []
        self.actions.append(Action(touched=attached, mentioned=wording.mentions_in(words)))
        self.ended = (prompt and prompt.at) or self.ended

    def carry_on(self, *, asked_to: bool) -> None:
        """The person said "ok", or a hook woke the agent."""
        self._thanked = not asked_to and bool(self._last_reply)

    def _reply(self, reply: Reply) -> None:
        said = wording.reply_in(reply.text)
        if said and said != self._last_reply:
            polite = self._thanked and len(said) < _SHORTEST_AFTERWORD
            self._steps.append(Said(reply.listed_under or self._under, "agent", said, polite))
            self._last_reply = said
        self.ended = reply.at or self.ended

    def _call(self, action: Action) -> None:
        self.actions.append(action)
        self._thanked = False
        if action.again and action.id and (known := self._calls.get(action.id)):
            known.action.command = known.action.command or action.command
            known.action.changed = action.changed or known.action.changed
            known.action.said = action.said or known.action.said
            self._calls[None] = known
            return
        last = self._steps[-1] if self._steps else None
        if isinstance(last, Said) and last.speaker == "agent" and wording.announces(last.text):
            self._steps.pop()
        self._steps.append(call := Call(self._under, action))
        self._calls[action.id] = self._calls[None] = call

    def _fail(self, failure: Failure) -> None:
        call = self._calls.get(failure.call) if failure.of_call else None
        if not call:
            self._steps.append(call := Call(self._under, Action()))
        if failure.refused or failures.is_refusal(failure.output):
            call.refused = True
            if reason := wording.request_in(failures.reason_in(failure.output)):
                self.hear(reason, "correcting")
        else:
            call.output = call.output or failure.output

    def items(
        self, agent: str, unit: Unit, ignored: Callable[[str], bool], gone: Callable[[str], bool]
    ) -> Iterator[Item]:
        """`gone` tells of a key that its memory is put away. What it held is left out here too."""
        prompt, key = self.prompt, f"{agent}/{self.name}"
        names = {step.under for step in self._steps} - {self.name}
        copies = [f"{agent}/{name}" for name in prompt.copies]
        if any(map(gone, copies)):
            return
        withheld = {name for name in names if gone(f"{agent}/{name}")}
        steps = [step for step in self._steps if step.under not in withheld]
        cwd = prompt.cwd if prompt.cwd and os.path.isabs(prompt.cwd) else None
        calls = [step for step in steps if isinstance(step, Call)]
        work = _Work(calls, cwd, ignored, waiting=bool(steps) and isinstance(steps[-1], Call))
        paths = _paths((p for call in calls for p in call.action.changed + call.action.read), cwd)
        answered = any(isinstance(step, Said) and step.speaker == "agent" for step in steps)
        worth = (_ANSWERED if answered else 0) + unit.rank * _RANKED + self._records
        parts = self._parts(steps, work)
        for number, part in enumerate(parts, 1):
            data = {
                "title": prompt.title and wording.excerpt(prompt.title, _LONGEST_PATH),
                **work.data(part.calls),
                "part": number > 1 and number,
                "derived_from": number > 1 and [key_id(None, key)],  # so it is erased with that
                "cwd": cwd,
                "pointer": unit.pointer,
            }
            fields: Fields = {
                "kind": "exchange",
                "key": part_key(key, number),
                "agent": agent,
                "thread": prompt.thread,
                "text": private.still_public(joined(part.turns)),
                "data": {name: value for name, value in data.items() if value},
            }
            began = prompt.at and prompt.at + (number - 1) / 1000  # so that parts list in order
            span = (began, max(began, self.ended or 0)) if began else None
            item = Item(fields, span, cwd, paths, prompt.remote, worth, self.actions, prompt.branch)
            item.continues = key if number > 1 else None
            if number == len(parts):
                item.last_part = number
                item.absorbs = [f"{agent}/{name}" for name in self.joined if name not in withheld]
                item.absorbs += copies
            yield item

    def _parts(self, steps: list[Said | Call], work: _Work) -> list[_Part]:
        """Where a part ends depends only on what came before, so growth changes only the last."""
        parts, size, calls = [_Part([written("person", self.request)])], 0, 0
        recalled = written("person", wording.shortened(self.request, _RECALLED_REQUEST))
        for step in steps:
            speaker, words = _words_of(step, work)
            if words:
                if size >= PART:
                    parts.append(_Part([recalled]))
                    size = 0
                elif not size and len(parts) == 1:
                    size = len(self.request)  # which is never parted from its first answer
                parts[-1].turns.append(written(speaker, words))
                size += len(words)
            if isinstance(step, Call):
                parts[-1].calls.append(calls)
                calls += 1
        return parts


def _words_of(step: Said | Call, work: _Work) -> tuple[Speaker, str]:
    if isinstance(step, Call):
        return "agent", (said := work.said(step)) and wording.excerpt(said, LONGEST_REPLY)
    room = LONGEST_REPLY if step.speaker == "agent" else LONGEST_REQUEST
    return step.speaker, "" if step.polite else wording.excerpt(step.text, room)


class _Work:
    """The calls of an exchange. With `waiting`, the last of them may not have ended."""

    def __init__(
        self, calls: list[Call], cwd: str | None, ignored: Callable[[str], bool], *, waiting: bool
    ) -> None:
        self._calls, self._cwd, self._ignored = calls, cwd, ignored
        self._ended = len(calls) - waiting
        self._published: set[str] = set()

    def said(self, call: Call) -> str:
        """A plan that was turned down is no answer. A commit may stand though its push failed."""
        if (command := call.action.command) and (text := published_by(command)):
            if call.refused or text in self._published or not self._command(command):
                return ""
            self._published.add(text)
            return text
        return call.action.said if call.succeeded or call.action.asks else ""

    def data(self, places: list[int]) -> dict[str, object]:
        calls = [self._calls[place] for place in places]
        done = [call.action for call in calls if call.succeeded]
        changed = _paths((path for action in done for path in action.changed), self._cwd)
        read = _paths((path for action in done for path in action.read), self._cwd)
        ran = list(dict.fromkeys(call.action.command for call in calls if not call.refused))
        commands = filter(None, map(self._command, ran[-_MOST_COMMANDS:]))
        errors: dict[str, None] = {}
        failed: dict[tuple[str, str], FailedCommand] = {}
        for place, call in zip(places, calls, strict=True):
            if len(failed) < _MOST_FAILURES and call.output and not call.refused:
                lines = failures.telling_lines(call.output)
                errors |= dict.fromkeys(lines[-1:])
                if lines and (command := self._command(call.action.command)):
                    failed.setdefault((command, lines[0]), self._failed(place, command, lines))
        return {
            "files": _shown(changed, self._cwd),
            "read": _shown([path for path in read if path not in changed], self._cwd),
            "commands": list(dict.fromkeys(commands)),
            "errors": list(errors)[:_MOST_ERRORS],
            "failures": list(failed.values()),
        }

    def _failed(self, place: int, command: str, lines: list[str]) -> FailedCommand:
        gist = failures.gist_of(self._calls[place].action.command or "")
        then: dict[str, None] = {}
        cured = False
        for later in range(place + 1, len(self._calls)):
            call = self._calls[later]
            if not call.succeeded:
                continue
            ran = call.action.command
            if ran and failures.gist_of(ran) == gist:
                cured = later < self._ended
                break
            if len(then) < _MOST_NEXT:
                edited = _shown(_paths(call.action.changed, self._cwd), self._cwd)
                shown = "" if ran and only_looks(ran) else self._command(ran)
                then |= dict.fromkeys(filter(None, [shown, *(f"edit {path}" for path in edited)]))
        error = "\n".join(lines)
        return {"command": command, "error": error, "then": [*then][:_MOST_NEXT], "cured": cured}

    def _command(self, command: str | None) -> str:
        """Its first line, if it may be shown. The later ones are mostly a file or a script."""
        if not command or self._ignored(command := command.strip()):
            return ""
        first, _, more = command.partition("\n")
        return (shown := _shown_line(first, self._cwd)) and shown + (" …" if more else "")


@lru_cache(4096)
def _shown_line(command: str, cwd: str | None) -> str:
    """Few commands could name a denied path, and parsing the others would slow a scan by half."""
    suspect = _MAY_NAME_DENIED.search(command.lower()) or (cwd and _is_denied(cwd))
    if suspect and any(map(_is_denied, reached([Action(command=command)], cwd))):
        return ""
    return wording.excerpt(command, _LONGEST_COMMAND)


def _paths(paths: Iterable[str], cwd: str | None) -> list[str]:
    short = (p for p in dict.fromkeys(paths) if len(p) <= _LONGEST_PATH and p.isprintable())
    return list(dict.fromkeys(os.path.normpath(os.path.join(cwd or "", path)) for path in short))


def _shown(paths: list[str], cwd: str | None) -> list[str]:
    allowed = [path for path in paths[:_MOST_FILES] if not _is_denied(path)]
    return [path.removeprefix(f"{cwd}/") for path in allowed]


@lru_cache(4096)
def _is_denied(path: str) -> bool:
    return policy.denied(os.path.join("/", path)) is not None
